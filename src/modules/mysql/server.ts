// Questions for a MySQL or MariaDB server as a whole, and a user's own statements.
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict, int, type Value } from "../../value/value.ts";
import { Client, literal, type Row } from "./client.ts";
import { loginArgs } from "./login.ts";

const question = (doc: string, answer: (client: Client) => Value) =>
  defineFunction({ doc, args: loginArgs, run: (args, context) => answer(new Client(context, args)) });

/** The client prints no types, so what looks like a whole number is taken for one. */
const withNumbers = (row: Row): Dict =>
  new Map(
    Array.from(row, ([column, text]) => [
      column,
      text !== null && /^(0|[1-9]\d*)$/.test(text) ? int(BigInt(text)) : text,
    ]),
  );

const firstRow = (client: Client, sql: string): Value => client.rows(sql).map(withNumbers)[0] ?? [];

function replicaLag(client: Client): Value {
  const [status] = client.rows("SHOW SLAVE STATUS").map(withNumbers);
  if (!status) return -1;
  return status.get("Slave_IO_Running") === "Yes" ? (status.get("Seconds_Behind_Master") ?? null) : -2;
}

const query = defineFunction({
  doc: "Run a statement. It returns the `columns` and `results` of any rows as text, or else the `rows affected`.",
  example: "shop 'SELECT count(*) FROM orders'",
  args: { database: arg.string("The database to run it in."), query: arg.string("The statement."), ...loginArgs },
  run(args, context) {
    const client = new Client(context, { ...args, connection_db: args.database });
    const start = performance.now();
    const results = client.results(`${args.query.replace(/[\s;]+$/, "")}\n;\nSELECT ROW_COUNT() AS affected;\n`);
    const ms = performance.now() - start;
    const human = ms < 200 ? `${ms.toFixed(1)}ms` : `${(ms / 1000).toFixed(2)}s`;
    const time = { "query time": dict({ human, raw: (ms / 1000).toFixed(5) }) };
    const affected = Number(results.pop()?.[0]?.get("affected"));
    const [rows] = results;
    if (!rows) return dict({ ...time, "rows affected": affected });
    const columns = [...(rows[0]?.keys() ?? [])];
    return dict({ ...time, "rows returned": rows.length, columns, results: rows.map((row) => [...row.values()]) });
  },
});

export const serverFunctions = {
  query,
  version: question("Return the server's version.", (client) => client.version()),
  status: question(
    "Return the server's status variables.",
    (client) =>
      new Map(client.rows("SHOW STATUS").map((row) => [row.get("Variable_name") ?? "", row.get("Value") ?? null])),
  ),
  showvariables: question(
    "Return each variable of a new session.",
    (client) => client.results("SHOW VARIABLES")[0] ?? [],
  ),
  showglobal: question("Return each global variable.", (client) => client.rows("SHOW GLOBAL VARIABLES")),
  processlist: question("Return what each connection is doing.", (client) =>
    client.rows("SHOW FULL PROCESSLIST").map(withNumbers),
  ),
  get_master_status: question("Return the position in the binary log.", (client) =>
    firstRow(client, "SHOW MASTER STATUS"),
  ),
  get_slave_status: question("Return the state of replication.", (client) => firstRow(client, "SHOW SLAVE STATUS")),
  slave_lag: question("Return how many seconds a replica lags: -1 if it is none, and -2 if it is stopped.", replicaLag),
  plugins_list: question("Return each plugin's name and status.", (client) =>
    client.rows("SELECT PLUGIN_NAME AS name, PLUGIN_STATUS AS status FROM information_schema.PLUGINS"),
  ),
  plugin_status: defineFunction({
    doc: "Return a plugin's status, or empty text if the server does not have it.",
    example: "unix_socket",
    args: { name: arg.string("The plugin."), ...loginArgs },
    run: (args, context) =>
      new Client(context, args).column(
        `SELECT PLUGIN_STATUS FROM information_schema.PLUGINS WHERE PLUGIN_NAME = ${literal(args.name)}`,
      )[0] ?? "",
  }),
};
