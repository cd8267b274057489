// The views in the shape of Salt's PostgreSQL returner, and the decoder behind them.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { encode as encodeForeign } from "@msgpack/msgpack";
import { visitStore } from "../../src/store/open.ts";
import { decode, encode } from "../../src/value/codec.ts";
import { floatText } from "../../src/value/repr.ts";
import { dict, Float, Tuple } from "../../src/value/value.ts";
import { Cluster } from "../support/cluster.ts";
import { Postgres, postgresObstacle } from "../support/postgres.ts";
import { randomValue, seededRandom } from "../support/random.ts";
import { addJob, returned } from "./samples.ts";

const MALFORMED = "This value is malformed, or too large for jsonb.";

function textOf(bytes) {
  const text = Buffer.from(bytes).toString();
  if (Buffer.from(text).equals(bytes)) return text;
  const shown = (byte) =>
    byte === 92
      ? "\\\\"
      : byte > 0 && byte < 128
        ? String.fromCharCode(byte)
        : `\\${byte.toString(8).padStart(3, "0")}`;
  return Array.from(bytes, shown).join("");
}

/** What a view should show of a value from our codec. */
function jsonOf(value) {
  if (value instanceof Uint8Array) return jsonOf(textOf(value));
  if (typeof value === "string") return JSON.stringify(value.replaceAll("\0", "\ufffd"));
  if (value instanceof Float) return Number.isFinite(value.value) ? floatText(value.value) : `"${value.value}"`;
  if (value instanceof Tuple || Array.isArray(value)) return `[${(value.items ?? value).map(jsonOf)}]`;
  if (!(value instanceof Map)) return String(value);
  const keyOf = (json) => (json.startsWith('"') ? json : JSON.stringify(json));
  return `{${Array.from(value, ([key, item]) => `${keyOf(jsonOf(key))}:${jsonOf(item)}`)}}`;
}

describe.skipIf(Boolean(postgresObstacle))(`views${postgresObstacle ? ` (${postgresObstacle})` : ""}`, () => {
  let server: Postgres;
  let database: string;
  beforeAll(async () => {
    server = await Postgres.start({ fsync: "off" });
    database = await server.newDatabase();
    await (await visitStore({ store: server.url(database) })).close();
  });
  afterAll(() => server[Symbol.asyncDispose]());

  /** Those that the database decodes otherwise than our codec does. */
  function disagreements(encodings) {
    const wanted = (bytes) => {
      try {
        return jsonOf(decode(bytes));
      } catch {
        return JSON.stringify(MALFORMED);
      }
    };
    const cases = encodings.map((bytes) => ({ hex: Buffer.from(bytes).toHex(), wanted: wanted(bytes) }));
    const sql = `SELECT hex, wanted, found::text FROM jsonb_to_recordset($1::text::jsonb) r(hex text, wanted text),
      saltbox.unpack(decode(hex, 'hex')) found WHERE found IS DISTINCT FROM wanted::jsonb`;
    return server.query(database, sql, JSON.stringify(cases));
  }

  test("random values, and those cut short, decode as with our codec", async () => {
    const random = seededRandom(1);
    const whole = Array.from({ length: 1500 }, () => encode(randomValue(random)));
    const cut = whole.slice(0, 300).map((bytes) => bytes.subarray(0, random.below(bytes.length)));
    expect(await disagreements([...whole, ...cut])).toEqual([]);
  });

  test("so does every tag, with any bytes after it", async () => {
    const random = seededRandom(2);
    const byte = () => random.pick([0, 0, 1, 2, 0x5c, 0x7f, 0x80, 0xff, random.below(256)]);
    const tagged = (tag) =>
      [0, 1, 2, 3, 4, 5, 8, 9, 17].map((length) => Uint8Array.of(tag, ...Array.from({ length }, byte)));
    const scalars = Array.from({ length: 64 }, (_, index) => 0xa0 + index).filter(
      (tag) => tag !== 0xca && tag !== 0xcb,
    );
    expect(await disagreements([...scalars, ...scalars].flatMap(tagged))).toEqual([]);
  });

  test("so do large, deep and odd values", async () => {
    let deep = [];
    for (let depth = 1; depth < 200; depth++) deep = [deep];
    const floats = [Number.NaN, Infinity, -Infinity, -0, 5e-324, 2 ** -1022, Number.MAX_VALUE, 0.1, 1 / 3];
    const values = [
      deep,
      ...floats.map((each) => new Float(each)),
      ...[31, 32, 255, 256, 65_535, 65_536].map((length) => "é".padEnd(length - 1, "x")),
      Array.from({ length: 70_000 }, (_, index) => index),
      new Map(Array.from({ length: 300 }, (_, index) => [index, "\\000\0\\\0"])),
      new Map([[new Tuple([1, "a"]), new Tuple([])]]),
    ];
    const ofSalt = ["\xc7\x18\x4e20260102T03:04:05.000006", "\xc7\x09\x4f\x92\xa6NOTSET\xc0"].map((text) =>
      Buffer.from(text, "latin1"),
    );
    const single = encodeForeign([1.5, -0.25], { forceFloat32: true });
    expect(await disagreements([...values.map(encode), ...ofSalt, single])).toEqual([]);
  });

  test("texts that jsonb cannot hold, and a return that is no msgpack, fail no report", async () => {
    const store = await visitStore({ store: server.url(database) });
    const change = addJob(1, { call: encode(dict({ arg: ["\0"] })) });
    change.job.user = "a\0\ud800\\u0000🙂";
    await store.write([change, returned(1, Uint8Array.of(0xc1))]);
    await store.close();
    const [{ full_ret }] = await server.query(database, "SELECT * FROM saltbox.salt_returns");
    expect(full_ret).toMatchObject({ user: "a\ufffd\ufffd\\u0000🙂", fun_args: ["\ufffd"], return: MALFORMED });
  });

  test("a user with only SELECT on the views reads a fleet's jobs, and nothing else", async () => {
    await using cluster = await Cluster.start(server, { masters: 1, minions: { web1: 0 } });
    const { fleet } = cluster;
    const jid = await fleet.submit("web*", "test.arg", "1", "a=b");
    await fleet.reaches(jid, "web1", "returned");
    await server.query(
      cluster.database,
      `CREATE USER reports PASSWORD 'r'; ALTER USER reports SET search_path = '';
      GRANT SELECT ON saltbox.jids, saltbox.salt_returns, saltbox.salt_events TO reports`,
    );
    await using sql = new Bun.SQL(`postgres://reports:r@127.0.0.1:${server.port}/${cluster.database}`, { max: 1 });
    const rows = async (text) => [...(await sql.unsafe(text))];

    const arg = [1, { a: "b", __kwarg__: true }];
    const load = expect.objectContaining({ jid, fun: "test.arg", arg, tgt: "web*", tgt_type: "glob", cmd: "publish" });
    expect(await rows("SELECT * FROM saltbox.jids")).toEqual([{ jid, load }]);
    const result = (await fleet.runner("jobs.lookup_jid", jid)).web1;
    const common = { fun: "test.arg", jid, id: "web1", return: result };
    const full_ret = expect.objectContaining({ ...common, fun_args: arg, success: true, retcode: 0 });
    const returns = await rows("SELECT * FROM saltbox.salt_returns WHERE id = 'web1'");
    expect(returns).toEqual([{ ...common, success: "true", full_ret, alter_time: expect.any(Date) }]);
    expect(Math.abs(returns[0].alter_time - Date.now())).toBeLessThan(600_000);
    expect(await rows("SELECT * FROM saltbox.salt_events WHERE tag LIKE 'salt/job/%' ORDER BY tag")).toMatchObject([
      { tag: `salt/job/${jid}/new`, data: { jid, arg, minions: ["web1"], tgt: "web*" }, master_id: "saltbox" },
      { tag: `salt/job/${jid}/ret/web1`, data: full_ret },
    ]);
    for (const text of [
      "SELECT FROM saltbox.keys",
      "DELETE FROM saltbox.jids",
      "SET search_path = saltbox; SELECT evict(1)",
    ])
      await expect(rows(text)).rejects.toThrow(/permission denied|cannot delete/);
  });
});
