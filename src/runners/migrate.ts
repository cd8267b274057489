// Runners that move minions from Salt to saltbox, and back.
import { limits } from "../config/limits.ts";
import { TARGET_TYPES } from "../target/index.ts";
import { type ArgValues, arg } from "../value/arg.ts";
import { Failure } from "../value/failure.ts";
import { type Dict, dict } from "../value/value.ts";
import { defineRunner, type RunnerContext } from "./declare.ts";
import { programFinder } from "./migrate/deliver.ts";
import { MovingHost } from "./migrate/host.ts";
import { finish as finishMove, move, undo as moveBack, type Report } from "./migrate/moves.ts";
import { targetArg } from "./minion-call.ts";

const tgt = targetArg("Which minions.");

const sharedArgs = {
  tgt_type: arg.oneOf("How the target is read.", TARGET_TYPES).default("glob"),
  batch: arg.integer("How many hosts to work on at a time.", 1, limits.movesAtOnceMax).default(10),
  timeout: arg.number("Seconds to wait for a daemon to connect, or to finish its jobs.", 1).default(120),
  test: arg
    .boolean("Say what would be done. A move still puts the program in Salt's cache, to check the host.")
    .default(false),
};

/** One host's failure is its own result, and stops no other. */
async function onEach(
  args: ArgValues<typeof sharedArgs & { tgt: typeof tgt }>,
  context: RunnerContext,
  work: (host: MovingHost) => Promise<Report>,
): Promise<Dict> {
  const { result } = await context.master.call("targets.resolve", { target: args.tgt, targetType: args.tgt_type });
  for (const warning of result.warnings) context.notice(warning);
  if (result.minions.length === 0) throw new Failure("No minion matched the target.");
  const ids = result.minions.toSorted();
  const reports: Dict = new Map(ids.map((id) => [id, null]));
  const waiting = ids.values();
  async function workThrough(): Promise<void> {
    for (const id of waiting) {
      const report = await work(new MovingHost(id, context, args.timeout * 1000)).catch((error): Report => {
        if (!(error instanceof Failure)) throw error;
        context.retcode = 1;
        return { result: false, comment: error.message };
      });
      reports.set(id, dict({ ...report, notes: report.notes?.length ? report.notes : undefined }));
    }
  }
  await Promise.all(Array.from({ length: args.batch }, workThrough));
  return reports;
}

export const minion = defineRunner({
  doc: "Move Salt minions to saltbox. salt-minion is stopped only once saltbox is connected. Run it again to finish a move that was cut off.",
  example: "'web*' salt://saltbox",
  args: {
    tgt,
    source: arg.string(
      "On the file server: the program, or a folder that holds `saltbox-linux-x64`, `saltbox-linux-arm64` and `SHA256SUMS`.",
    ),
    source_hash: arg.string("Its hash, or a checksum file. By default, a folder's `SHA256SUMS`.").optional(),
    saltenv: arg.string("The file server's environment.").default("base"),
    unmanaged: arg.boolean("Move hosts without systemd too. Nothing starts saltbox there at boot.").default(false),
    ...sharedArgs,
  },
  run(args, context) {
    const programFor = programFinder(context, args.source, args.source_hash, args.saltenv);
    return onEach(args, context, (host) => move(host, { ...args, programFor }));
  },
});

export const undo = defineRunner({
  doc: "Move minions back to salt-minion. saltbox is stopped only once salt-minion is connected.",
  example: "web1",
  args: { tgt, ...sharedArgs },
  run: (args, context) => onEach(args, context, (host) => moveBack(host, args.test)),
});

export const finish = defineRunner({
  doc: "Withdraw the Salt keys of minions that were moved. After that, the move cannot be undone.",
  example: "'web*'",
  args: { tgt, ...sharedArgs },
  run: (args, context) => onEach(args, context, (host) => finishMove(host, args.test)),
});
