// The states of the keys that servers are known by.
import type { Module } from "../../declare/module.ts";
import { done, reportAfter } from "../../declare/report-after.ts";
import { blocked, defineState, unchanged } from "../../declare/state.ts";
import { dict } from "../../value/value.ts";
import { saveStep } from "../ssh/keys.ts";
import {
  decide,
  described,
  doubtsAbout,
  entriesFor,
  knownHostArgs,
  readKnownHosts,
  withoutServer,
} from "../ssh/known-hosts.ts";

const { hostname: name, ...settings } = knownHostArgs;

const present = defineState({
  doc: "Keep a server's key in a known_hosts file. With neither `key` nor `fingerprint`, each run trusts what the server offers.",
  args: { name, ...settings },
  observe: (args) => decide({ ...args, hostname: args.name }),
  plan(args, decision) {
    const warnings = doubtsAbout(args);
    if (decision.status === "exists") return { ...unchanged(`${args.name} is already in ${decision.path}.`), warnings };
    if (decision.status === "unanswered") return blocked(decision.reason);
    const plan = reportAfter([decision.step], `The key of ${args.name} would be saved in ${decision.path}.`, () =>
      done(`Saved the key of ${args.name} in ${decision.path}.`, decision.changes),
    );
    return { ...plan, warnings };
  },
});

const absent = defineState({
  doc: "Keep a server's keys out of a known_hosts file.",
  args: { name, user: settings.user, config: settings.config, port: settings.port },
  observe: readKnownHosts,
  plan(args, file) {
    const server = { hostname: args.name, port: args.port };
    const old = described(entriesFor(server, file), "sha256");
    if (!old) return unchanged(`${args.name} is not in ${file.path}.`);
    const step = saveStep(file, withoutServer(server, file));
    return reportAfter([step], `${args.name} would be removed from ${file.path}.`, () =>
      done(`Removed ${args.name} from ${file.path}.`, dict({ old, new: null })),
    );
  },
});

export default { states: { present, absent } } satisfies Module;
