// The routes that run commands: /, /run, /minions, /jobs and /keys.
import type { Client } from "../../config/rest.ts";
import { tarOf } from "../../setup/backup/tar.ts";
import { OWNER } from "../../store/records.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, dict, isDict, type Value } from "../../value/value.ts";
import { Denied } from "../../wire/local.ts";
import type { Call } from "../call.ts";
import { credentialIn, logIn } from "../sessions.ts";
import { prepareLocal } from "./local.ts";
import { clientOf, commandsIn, fieldsOf } from "./lowstate.ts";
import { prepareRunner, runOnMaster } from "./runners.ts";

/** The holder of the link of `--web` could as well edit the setting. */
function requireEnabled({ config, identity }: Call, client: Client): void {
  if (!config.netapi_enable_clients.includes(client) && identity?.eauth !== OWNER)
    throw new Failure(`The client '${client}' is off. Add it to the master's 'netapi_enable_clients'.`);
}

function prepare(call: Call, command: Dict, client = clientOf(command)): () => Promise<Value[]> {
  requireEnabled(call, client);
  return (client.startsWith("local") ? prepareLocal : prepareRunner)(call, client, fieldsOf(command));
}

/** In order, and none of them if one is malformed. */
async function runAll(call: Call, commands: Dict[], client?: Client, before?: (command: Dict) => Promise<void>) {
  const runs = commands.map((command) => ({ command, run: prepare(call, command, client) }));
  const returns: Value[][] = [];
  for (const { command, run } of runs) {
    await before?.(command);
    returns.push(await run());
  }
  return returns.flat();
}

/** For commands that carry their own credentials. A session that a password opens ends with the request. */
function loginsFor(call: Call): (command: Dict) => Promise<void> {
  const opened = new Map<string, string>();
  return async (command) => {
    let token = command.has("token") ? credentialIn(command, "token") : undefined;
    if (token === undefined && command.has("eauth")) {
      const attempt = JSON.stringify(["eauth", "username", "password"].map((key) => credentialIn(command, key)));
      token = opened.get(attempt) ?? call.closeAtEnd((await logIn(call, command)).token);
      opened.set(attempt, token);
    }
    if (token === undefined)
      throw new Denied("unauthenticated", "Give a 'token', or 'eauth', 'username' and 'password'.");
    await call.requireLogin(token);
  };
}

export const runWithSession = async (call: Call): Promise<Response> =>
  call.answer(dict({ return: await runAll(call, commandsIn(await call.data())) }));

export async function runWithCredentials(call: Call): Promise<Response> {
  const commands = commandsIn(await call.data());
  const logInFor = loginsFor(call);
  // No work is done on a stranger's arguments.
  for (const command of commands) {
    clientOf(command);
    await logInFor(command);
  }
  return call.answer(dict({ return: await runAll(call, commands, undefined, logInFor) }));
}

export async function minionGrains(call: Call): Promise<Response> {
  const command = dict({ tgt: call.params.id ?? "*", fun: "grains.items" });
  return call.answer(dict({ return: await runAll(call, [command], "local") }));
}

export async function startJobs(call: Call): Promise<Response> {
  const started = await runAll(call, commandsIn(await call.data()), "local_async");
  const jobs = started.flatMap((job) => asDict(job).get("jid") ?? []).map((jid) => dict({ href: `/jobs/${jid}` }));
  return call.answer(dict({ return: started, _links: dict({ jobs }) }), { status: 202 });
}

/** For a route that gives the return a shape of its own, which a failure's text would not fit. */
async function lookUp(call: Call, client: "runner" | "wheel", name: string, keywords: Dict = dict()): Promise<Dict> {
  requireEnabled(call, client);
  const { value } = await runOnMaster(call, `${client}.${name}`, { positional: [], keywords });
  if (!isDict(value)) throw new Failure(str(value));
  return value;
}

export const listJobs = async (call: Call): Promise<Response> =>
  call.answer(dict({ return: [await lookUp(call, "runner", "jobs.list_jobs")] }));

export async function showJob(call: Call): Promise<Response> {
  const job = await lookUp(call, "runner", "jobs.list_job", dict({ jid: call.params.jid }));
  const returns: Dict = new Map();
  for (const [id, result] of asDict(job.get("Result"))) returns.set(id, asDict(result).get("return") ?? null);
  return call.answer(dict({ info: [job], return: [returns] }));
}

export async function showKeys(call: Call): Promise<Response> {
  const { id: match } = call.params;
  return call.answer(
    dict({ return: await lookUp(call, "wheel", match ? "key.finger" : "key.list_all", dict({ match })) }),
  );
}

export async function makeKey(call: Call): Promise<Response> {
  const [command = dict()] = commandsIn(await call.data());
  const isOwnLogin = command.has("token") || command.has("eauth");
  await (isOwnLogin ? loginsFor(call)(command) : call.requireLogin());
  const keywords: Dict = new Map(Array.from(fieldsOf(command), ([key, value]) => [key === "mid" ? "id_" : key, value]));
  if (keywords.has("keydir")) throw new Failure("This route sends the key, so it takes no 'keydir'.");
  const pair = await lookUp(call, "wheel", "key.gen_accept", keywords);
  const id = str(keywords.get("id_") ?? "");
  if (pair.size === 0) throw new Failure(`${id} has an accepted key. Give 'force' to replace it.`);
  const files = { "minion.pub": "pub", "link.key": "priv" };
  const tar = tarOf(Object.entries(files).map(([name, part]) => [name, Buffer.from(str(pair.get(part) ?? ""))]));
  const disposition = `attachment; filename="saltkeys-${id.replace(/[^\w.-]/g, "_")}.tar"`;
  return new Response(tar, {
    headers: { "Content-Type": "application/x-tar", "Content-Disposition": disposition },
  });
}
