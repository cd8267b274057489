// Runners about which minions are there.
import { SALT_VERSION, VERSION } from "../config/version.ts";
import { TARGET_TYPES } from "../target/index.ts";
import { type ArgValues, arg } from "../value/arg.ts";
import { encode } from "../value/codec.ts";
import { ArgumentFailure } from "../value/failure.ts";
import { type Dict, dict, type Value } from "../value/value.ts";
import { followJob, submitJob } from "../wire/follow-job.ts";
import { defineDirectRunner, type RunnerContext } from "./declare.ts";
import { targetArg } from "./minion-call.ts";

const pingArgs = {
  tgt: targetArg("Which minions to ask.").default("*"),
  tgt_type: arg.oneOf("How the target is read.", TARGET_TYPES).default("glob"),
  timeout: arg.number("Seconds to wait for a connected minion that does not answer.").optional(),
  gather_job_timeout: arg.unsupported("`timeout` is the only wait that can be set.", null),
};

/** A host that is expected back after a restart of the master counts as up, so that no template drops it meanwhile. */
async function linked({ tgt, tgt_type }: ArgValues<typeof pingArgs>, { master }: RunnerContext) {
  const { minions } = (await master.call("targets.resolve", { target: tgt, targetType: tgt_type })).result;
  const all = (await master.call("minions.list", undefined)).result;
  const up = new Set(all.filter(({ isConnected, isExpected }) => isConnected || isExpected).map(({ id }) => id));
  return { up: minions.filter((id) => up.has(id)).sort(), down: minions.filter((id) => !up.has(id)).sort() };
}

/** A ping from a pillar template would go to every minion once for every minion. */
const survey = (args: ArgValues<typeof pingArgs>, context: RunnerContext) =>
  context.isForTemplate ? linked(args, context) : ping(args, context);

/** A real ping, since a minion that has just frozen keeps its link for three heartbeats. */
async function ping({ tgt, tgt_type, timeout }: ArgValues<typeof pingArgs>, { master, config, notice }: RunnerContext) {
  const timeoutMs = (timeout ?? config.timeout) * 1000;
  const request = { target: tgt, targetType: tgt_type, fun: "test.ping", timeoutMs, body: encode(dict({ arg: [] })) };
  const { jid } = await submitJob(master, request, notice);
  const up: string[] = [];
  const down: string[] = [];
  if (jid !== undefined) {
    await followJob(master, jid, {
      timeoutMs,
      onNotice: notice,
      onResult: ({ minion, status }) => void (status === "returned" ? up : down).push(minion),
    });
  }
  return { up: up.sort(), down: down.sort() };
}

export const status = defineDirectRunner({
  doc: "Ping the minions, and list those that are up and those that are down.",
  args: { output: arg.boolean("Either value does the same, as in Salt.").default(true), ...pingArgs },
  run: async (args, context) => dict(await survey(args, context)),
});

export const up = defineDirectRunner({
  doc: "Ping the minions, and list those that answer.",
  args: pingArgs,
  run: async (args, context) => (await survey(args, context)).up,
});

export const down = defineDirectRunner({
  doc: "Ping the minions, and list those that do not answer.",
  args: { removekeys: arg.boolean("Delete their keys.").default(false), ...pingArgs },
  async run(args, context) {
    const { down } = await survey(args, context);
    if (args.removekeys) {
      const gone = new Set(down);
      const keys = (await context.master.call("keys.list", undefined)).result.filter((key) => gone.has(key.id));
      await context.master.call("keys.change", { action: "delete", keys });
    }
    return down;
  },
});

const presence = (doc: string, isConnected: boolean) =>
  defineDirectRunner({
    doc,
    args: {
      subset: arg.strings("Only these ids.").optional(),
      show_ip: arg.boolean("Give each minion's address, as the master sees it.").default(false),
      show_kind: arg.boolean("Give each minion's kind instead: salt or saltbox.").default(false),
    },
    async run({ subset, show_ip, show_kind }, { master }) {
      if (show_ip && show_kind) throw new ArgumentFailure("Give show_ip or show_kind, not both.");
      const minions = (await master.call("minions.list", undefined)).result.filter(
        (minion) => minion.isConnected === isConnected && (!subset || subset.includes(minion.id)),
      );
      if (show_kind) return new Map(minions.map(({ id, kind }) => [id, kind]));
      return show_ip ? new Map(minions.map(({ id, address }) => [id, address ?? null])) : minions.map(({ id }) => id);
    },
  });

export const present = presence("List the minions that have a link now. Nothing is sent to them.", true);
export const not_present = presence("List the accepted minions that have no link now.", false);
export {
  not_present as not_alived,
  not_present as not_joined,
  not_present as list_not_state,
  present as alived,
  present as joined,
  present as list_state,
};

const VERSION_HEADINGS = ["Minion requires update", "Up to date", "Minion newer than master"];

const isVersion = (release: string): boolean => /^\d+\.\d+\.\d+$/.test(release);

/** Salt's tools read these as Salt's own versions, and would take a bare 0.1.0 for a very old one. */
const shownVersion = (release: string): string =>
  isVersion(release) ? `${SALT_VERSION}+saltbox.${release}` : release.replace(/^Salt /, "");

function versionHeading(release: string): string {
  return VERSION_HEADINGS[isVersion(release) ? Bun.semver.order(release, VERSION) + 1 : 0] ?? "";
}

export const versions = defineDirectRunner({
  doc: `Group the minions by how their saltbox version compares with the master's. Each reads ${SALT_VERSION}+saltbox.VERSION. Salt's own minions are a group by themselves.`,
  args: {},
  async run(_, { master }) {
    const groups = new Map<Value, Dict>();
    for (const { id, kind, isConnected, release = "" } of (await master.call("minions.list", undefined)).result) {
      const heading = !isConnected ? "Minion offline" : kind === "salt" ? "Salt minion" : versionHeading(release);
      groups.set(heading, (groups.get(heading) ?? new Map()).set(id, isConnected && shownVersion(release)));
    }
    return new Map<Value, Value>([...groups, ["Master", shownVersion(VERSION)]]);
  },
});
