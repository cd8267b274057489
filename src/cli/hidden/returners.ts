// The hidden command in which one returner gets one outcome. It outlives a restart of the daemon that started it.
import { fstatSync, readSync } from "node:fs";
import { limits } from "../../config/limits.ts";
import { masterConfig } from "../../config/master.ts";
import { type MinionConfig, minionConfig } from "../../config/minion.ts";
import { type Context, silentJob } from "../../declare/context.ts";
import { withDescriptor } from "../../host/atomic-file.ts";
import { becomeChild, CHILD_FD, INPUT_FD } from "../../host/child.ts";
import { Logger } from "../../host/log.ts";
import { addon } from "../../host/native/load.ts";
import { unlessRefused } from "../../host/system-file.ts";
import { MinionRequester } from "../../minion/requester.ts";
import { siteFor } from "../../minion/site.ts";
import { createContext } from "../../modules/context.ts";
import { registryWithExtensions } from "../../modules/extensions/registry.ts";
import { pillarenvFor } from "../../pillar/request.ts";
import { deliver } from "../../returners/deliver.ts";
import {
  LOG_ENTRY_LENGTH_MAX,
  type ReturnerLogEntry,
  type ReturnerOrder,
  timeoutMsOf,
} from "../../returners/launch.ts";
import { pillarOrNone } from "../../returners/settings.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { explain, Failure } from "../../value/failure.ts";
import { asDict, type Dict, dict, isDict } from "../../value/value.ts";
import { BlockingSocket } from "../../wire/blocking-socket.ts";
import { defineCommand } from "../flags.ts";

const SECOND = 1000;
/** The parent ends a late returner. This much later, one whose parent is gone ends itself. */
const ORPHAN_GRACE_MS = 2 * SECOND;

export default defineCommand({
  summary: "Give one outcome to one returner.",
  usage: "[LABEL]",
  flags: {},
  examples: [],
  async run() {
    becomeChild();
    const parent = new BlockingSocket(CHILD_FD);
    const frame = parent.receive(performance.now() + limits.requestMsMax);
    const order = frame.message as ReturnerOrder;
    const request = decodeDict(frame.body);
    const options = asDict(request.get("options"));
    const log = logThrough(parent, order, options);
    try {
      const body = order.fileBytes === undefined ? (request.get("body") as Uint8Array) : inherited(order.fileBytes);
      const context = contextFor(order, request, options, log);
      const deadline = ownDeadline(order, context.config);
      await Promise.race([deadline, deliver(order, asDict(request.get("call")), body, context)]);
    } catch (error) {
      log.error(`The returner failed: ${explain(error)}`);
    }
    return 0;
  },
});

/** The job's returners share the file's offset, so it is read by position. */
function inherited(length: number): Uint8Array {
  const bytes = Buffer.allocUnsafe(length);
  withDescriptor(INPUT_FD, (fd) => readSync(fd, bytes, 0, length, fstatSync(fd).size - length));
  return bytes;
}

function logThrough(parent: BlockingSocket, { jid, name }: ReturnerOrder, options: Dict): Logger {
  const stderr = new Logger("warning", options.get("log_format") === "json" ? "json" : "text");
  return new Logger("debug", "text", (_, level, text) => {
    const message = text.slice(0, LOG_ENTRY_LENGTH_MAX);
    try {
      parent.send({ level, message } satisfies ReturnerLogEntry, undefined, performance.now() + limits.requestMsMax);
    } catch {
      unlessRefused(() => stderr.log(level, message, { jid, returner: name }));
    }
  });
}

/** The timer serves while the process waits on its event loop, and the watchdog while it is blocked. */
async function ownDeadline({ jid, name }: ReturnerOrder, config: MinionConfig): Promise<never> {
  const limitMs = timeoutMsOf(config) + ORPHAN_GRACE_MS;
  const message = `It did not finish within ${config.returner_timeout} s.`;
  let fatalLine = "";
  new Logger("error", config.log_format, (line) => {
    fatalLine = line.replace(/\d{4}-[\d:T.-]+Z/, "%t");
  }).error(`The returner failed: ${message}`, { jid, returner: name });
  const probes = Math.ceil(limitMs / SECOND);
  addon().startWatchdog({
    probeMs: SECOND,
    stallProbes: probes,
    fatalProbes: probes + 1,
    exitCode: 1,
    stallLine: "",
    fatalLine,
    activity: new Int32Array(new SharedArrayBuffer(4)),
    activityNames: [name],
    onProbe() {},
  });
  await Bun.sleep(limitMs);
  throw new Failure(message);
}

/** Its pillar never fails. The master has none. */
function contextFor({ jid }: ReturnerOrder, request: Dict, options: Dict, log: Logger): Context {
  const job = silentJob(jid);
  if (options.get("__role") === "master") {
    const { masterContext }: typeof import("../../modules/master-site.ts") = require("../../modules/master-site.ts");
    return Object.assign(masterContext(masterConfig(options), job, log), { pillar: (): Dict => new Map() });
  }
  const config = minionConfig(options);
  const site = siteFor(config);
  const [grains, given] = ["grains", "pillar"]
    .map((key) => request.get(key))
    .map((part) => (isDict(part) ? part : undefined));
  let pillar = given;
  const cachedPillar = (context: Context): Dict => {
    pillar ??= pillarOrNone(
      () => (config.file_client === "local" ? site.cachedPillar(context) : minionPillar(context)),
      log,
    );
    return pillar;
  };
  const registry = registryWithExtensions(config);
  return createContext({ config, grains, registry, site: { ...site, cachedPillar }, job, log });
}

/** One try, where a job would wait for the master to come back. */
function minionPillar(context: Context): Dict {
  const { config } = context;
  if (config.master_type === "disable") return new Map();
  const minion = new MinionRequester(config);
  const waitMs = Math.min(limits.returnerPillarMsMax, Math.ceil(timeoutMsOf(config) / 2));
  const ask = (operation: string, argument: Dict) => minion.ask(operation, encode(argument), waitMs);
  const standing = () => dict({ grains: context.grains, saltenv: config.saltenv, pillarenv: pillarenvFor(config, {}) });
  return asDict(ask("minion.pillar", new Map()) ?? ask("pillar.refresh", standing()));
}
