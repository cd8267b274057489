// Lets synchronous code run a direct runner, in a child of this program. No job is made of it.

import { limits } from "../config/limits.ts";
import { type MasterConfig, masterConfig } from "../config/master.ts";
import { silentJob } from "../declare/context.ts";
import type { Arguments } from "../formats/arguments.ts";
import { Logger } from "../host/log.ts";
import { runProgram } from "../host/run.ts";
import { selfCommand } from "../host/self.ts";
import { waitWithinLimit } from "../host/time-limit.ts";
import { decodeDict, encode } from "../value/codec.ts";
import { explain, Failure } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { asDict, dict, itemsOf, type Value } from "../value/value.ts";
import { MasterClient } from "../wire/master-client.ts";
import { callRunner, unattendedContext } from "./execute.ts";
import { runnerNamed } from "./extensions.ts";

const DEPTH_VARIABLE = "SALTBOX_LOOK_UP_DEPTH";

export interface LookUp extends Arguments {
  readonly name: string;
  readonly parentJid: string | undefined;
  readonly isForTemplate: boolean;
  readonly isStored: boolean;
}

export function lookUp(config: MasterConfig, request: LookUp, log: Logger): { value: Value; retcode: number } {
  const { name } = request;
  const depth = Number(process.env[DEPTH_VARIABLE] ?? 0) + 1;
  if (depth > limits.lookUpDepthMax)
    throw new Failure(`Runners have called one another ${limits.lookUpDepthMax} deep. Does a pillar ask for itself?`);
  const { path, argv } = selfCommand("look-up", name);
  const { retcode, stdout, stderr, timedOut } = waitWithinLimit(limits.lookUpMsMax, (timeoutMs) =>
    runProgram([path, ...argv.slice(1)], {
      env: { ...process.env, [DEPTH_VARIABLE]: String(depth) },
      stdin: encode(dict({ ...request, options: config.options })),
      outputBytesMax: limits.bodyBytesMax,
      timeoutMs,
    }),
  );
  if (stderr.length > 0) log.warning(`${name}: ${Buffer.from(stderr).toString().trimEnd()}`);
  if (timedOut) throw new Failure(`${name} did not end within ${limits.lookUpMsMax / 1000} s.`);
  if (retcode !== 0) throw new Failure(`The process for ${name} ended with status ${retcode}.`);
  const answer = decodeDict(stdout);
  if (answer.has("failure")) throw new Failure(str(answer.get("failure") ?? null));
  return { value: answer.get("value") ?? null, retcode: Number(answer.get("retcode")) };
}

/** The child's side: one request on stdin, and one answer on stdout. */
export async function serveLookUp(): Promise<void> {
  const request = decodeDict(await Bun.stdin.bytes());
  const name = str(request.get("name") ?? "");
  const jid = str(request.get("parentJid") ?? "");
  const config = masterConfig(asDict(request.get("options")));
  const log = new Logger(config.log_level ?? "warning", config.log_format);
  using master = new MasterClient(config.sock_dir, jid || undefined);
  const context = unattendedContext({
    config,
    master,
    log,
    job: silentJob(jid),
    isStored: request.get("isStored") === true,
    isForTemplate: request.get("isForTemplate") === true,
    notice: (text) => log.info(text),
  });
  const given = {
    positional: [...(itemsOf(request.get("positional")) ?? [])],
    keywords: asDict(request.get("keywords")),
  };
  let answer: Uint8Array;
  try {
    const value = await callRunner(name, runnerNamed(config, name), given, context);
    answer = encode(dict({ value, retcode: context.retcode }));
    if (answer.length > limits.bodyBytesMax) throw new Failure(`${name} returned over ${limits.bodyBytesMax} bytes.`);
  } catch (error) {
    answer = encode(dict({ failure: explain(error) }));
  }
  await Bun.write(Bun.stdout, answer);
}
