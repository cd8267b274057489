// The states that keep a package repository configured, or gone.
import type { Module } from "../../declare/module.ts";
import { defineState, type Plan, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, equals } from "../../value/value.ts";
import { keyid, placeOptions, repositorySettings } from "./arguments.ts";
import { removeKeySteps } from "./keys.ts";
import { ppaOf, signingKeyOf } from "./ppa.ts";
import { type Edit, repositoriesFor } from "./repositories.ts";

const name = arg.string("apt: the source's line, such as `deb https://example.org/apt stable main`. dnf: its ID.");

/** If the refresh fails, the state does, but it still reports the change that it made. */
function changeThenRefresh(
  steps: readonly Step[],
  refreshes: boolean,
  report: { readonly verb: string; readonly changes: Dict; readonly predicted: Dict },
): Plan {
  const refresh: Step = { op: "attempt", name: "pkg.refresh_db", keywords: new Map() };
  return {
    kind: "change",
    steps: refreshes ? [...steps, refresh] : steps,
    predicted: { result: null, comment: `The repository would be ${report.verb}`, changes: report.predicted },
    applied(results) {
      const failure = results.at(-1)?.failure;
      const trouble = failure ? `, but refreshing the package lists failed. ${failure.message}` : "";
      return { result: !failure, comment: `The repository was ${report.verb}${trouble}`, changes: report.changes };
    },
  };
}

function changesOf(label: string, { before, after }: Edit): Dict {
  const keys = [...new Set([...after.keys(), ...before.keys()])].filter((key) => key !== "file");
  const changed = keys
    .map((key) => ({ key, old: before.get(key) ?? null, current: after.get(key) ?? null }))
    .filter(({ old, current }) => !equals(old, current));
  if (before.size === 0 || changed.length === 0) return dict({ repo: label });
  return new Map(changed.map(({ key, old, current }) => [key, dict({ new: current, old })]));
}

const managed = defineState({
  doc:
    "Keep a repository configured for apt, or for dnf or yum. A key goes to the line's `signed-by` keyring, or " +
    "without one to /etc/apt/trusted.gpg.d. `ppa` is not yet tested against the real Launchpad.",
  args: { name, ...repositorySettings },
  expectsExtra: (_, keywords) =>
    !keywords.has("ppa") && !/^(#\s*)?(deb\s|deb-src\s|ppa:)/.test(str(keywords.get("name") ?? "")),
  observe(args, context) {
    const repositories = repositoriesFor(context);
    const saysNeither = args.enabled === undefined && args.disabled === undefined && !args.name.startsWith("#");
    const edit = repositories.configure(args.name, {
      ...args,
      humanname: args.humanname ?? args.name,
      enabled: saysNeither ? true : args.enabled,
      saltenv: context.saltenv,
    });
    const ppa = repositories.needsRefresh ? ppaOf(args.name, args, context.grains) : undefined;
    return { edit, needsRefresh: repositories.needsRefresh, label: ppa?.label ?? args.name };
  },
  plan(args, { edit, needsRefresh, label }) {
    if (edit.steps.length === 0) return unchanged("The repository is already configured");
    const changes = changesOf(label, edit);
    const refreshes = needsRefresh && (args.refresh_db ?? args.refresh);
    return changeThenRefresh(edit.steps, refreshes, { verb: "configured", changes, predicted: changes });
  },
});

const absent = defineState({
  doc: "Keep a repository out of the configuration. Its file goes too, if it has no other.",
  args: {
    name,
    ...placeOptions,
    keyid: keyid("A signing key to stop trusting when the repository goes (apt)."),
    keyid_ppa: arg.boolean("Ask Launchpad which key that is.").default(false),
  },
  observe(args, context) {
    const repositories = repositoriesFor(context);
    const { needsRefresh } = repositories;
    const steps = repositories.remove(args.name, args);
    if (steps.length === 0 || !needsRefresh) return { steps, needsRefresh, label: args.name, keyIds: [] };
    const ppa = ppaOf(args.name, args, context.grains);
    const keyIds = args.keyid_ppa && ppa ? [signingKeyOf(ppa, context)] : (args.keyid ?? []);
    const keyring = str(repositories.describe(args.name, args).get("signedby") ?? "");
    const label = ppa?.label ?? args.name;
    return { steps: [...steps, ...removeKeySteps(keyIds, keyring)], needsRefresh, label, keyIds };
  },
  plan(_, { steps, needsRefresh, label, keyIds }) {
    if (steps.length === 0) return unchanged("The repository is not configured");
    const changes = dict({ repo: label, keyid: keyIds.map(([id]) => id).join() || undefined });
    return changeThenRefresh(steps, needsRefresh, { verb: "removed", changes, predicted: new Map() });
  },
});

export default { states: { absent, managed } } satisfies Module;
