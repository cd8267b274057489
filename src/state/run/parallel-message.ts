// What passes between a run and the process of one of its `parallel` states.
import { bind } from "../../declare/bind.ts";
import type { Context } from "../../declare/context.ts";
import { arg } from "../../value/arg.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { dict, Float, isDict } from "../../value/value.ts";
import { chunkFrom, chunkValue } from "../compile/chunks.ts";
import type { Task } from "./perform.ts";
import type { Report } from "./result.ts";

/** The hidden subcommand that performs the state. */
export const PARALLEL_COMMAND = "parallel-state";

const requestFields = {
  jid: arg.string("The job that the run belongs to."),
  isOnMaster: arg.boolean("Whether the run is an orchestration."),
  options: arg.dict("The run's configuration."),
  grains: arg.dict("The run's grains."),
  pillar: arg.dict("The run's pillar."),
  low: arg.dict("The state."),
  required: arg.list("The states that it requires."),
  upcoming: arg.list("The states after it, if it looks at them."),
  file: arg.string("Where the state is written.").optional(),
  line: arg.integer("Its line in that file.").optional(),
  isDry: arg.boolean("Whether the run is a dry one."),
  followsPending: arg.boolean("Whether an earlier state of the dry run would change anything."),
  notes: arg.list("What earlier states left for later ones."),
  by: arg.oneOf("The kind of requisite that triggered the state.", ["watch", "listen"]).optional(),
  tags: arg.strings("The states that triggered it.").default([]),
};

export const encodeRequest = (
  { chunk, required, upcoming, isDry, followsPending, notes, trigger }: Task,
  { job, config, grains, pillar, site }: Context,
): Uint8Array =>
  encode(
    dict({
      jid: job.jid,
      isOnMaster: site.operator !== undefined,
      options: config.options,
      grains,
      pillar: pillar(),
      low: chunkValue(chunk),
      required: required.map(chunkValue),
      upcoming: upcoming.map(chunkValue),
      file: chunk.locate()?.file,
      line: chunk.locate()?.line,
      isDry,
      followsPending,
      notes: [...notes],
      by: trigger?.by,
      tags: trigger && [...trigger.tags],
    }),
  );

export function decodeRequest(bytes: Uint8Array) {
  const { low, required, upcoming, file, line, isDry, followsPending, notes, by, tags, ...surroundings } = bind(
    requestFields,
    [],
    decodeDict(bytes),
  );
  const chunk = chunkFrom(low, () => (file === undefined ? undefined : { file, line }));
  const task: Task = {
    chunk,
    required: required.filter(isDict).map((each) => chunkFrom(each)),
    upcoming: upcoming.filter(isDict).map((each) => chunkFrom(each)),
    notes: notes.filter(isDict),
    isDry,
    followsPending,
    trigger: by && { by, tags },
  };
  return { task, ...surroundings };
}

export interface Reply {
  readonly report: Report;
  readonly durationMs: number;
}

const replyFields = {
  result: arg.boolean("Left out for a pending change.").optional(),
  comment: arg.string("The state's comment."),
  changes: arg.dict("The state's changes."),
  name: arg.value("The state's name.").optional(),
  data: arg.value("What it fetched.").optional(),
  jid: arg.string("The job that it started.").optional(),
  note: arg.dict("What it leaves for later states.").optional(),
  warnings: arg.strings("The state's warnings."),
  durationMs: arg.number("The time that it took."),
};

export function encodeReply({ report, durationMs }: Reply): Uint8Array {
  const { result, comment, changes, name, data, jid, note, warnings = [] } = report;
  return encode(
    dict({
      result,
      comment,
      changes,
      name,
      data,
      jid,
      note,
      warnings: [...warnings],
      durationMs: new Float(durationMs),
    }),
  );
}

export function decodeReply(bytes: Uint8Array): Reply {
  const { result = null, durationMs, ...rest } = bind(replyFields, [], decodeDict(bytes));
  return { report: { result, ...rest }, durationMs };
}
