// The state that keeps a minion at one build.
import { VERSION } from "../../config/version.ts";
import { defineState, refuse, unchanged } from "../../declare/state.ts";
import { publicUrl } from "../../host/http.ts";
import { programPath } from "../../host/self.ts";
import { arg } from "../../value/arg.ts";
import { asDict, dict } from "../../value/value.ts";
import { Unavailable } from "../../wire/local.ts";
import { LocalMinion, probationArgs } from "./daemon.ts";
import { findProgram, sourceArgs } from "./source.ts";
import { isInstalled } from "./upgrade.ts";

export const installed = defineState({
  doc: "Keep the minion at the build that `source` holds, as `saltbox.upgrade` does. The rest of the run carries on under the version that began it.",
  args: { name: arg.string("Only names the state."), ...sourceArgs, ...probationArgs },
  refusesStrays: true,
  observe(args, context) {
    const saltenv = args.saltenv ?? context.saltenv;
    const source = findProgram(context, args.source, args.source_hash, saltenv);
    // `saltbox call` needs no minion to find that its own file is the right one.
    let running = { version: VERSION, code: "/proc/self/exe", path: programPath() };
    let absence: string | undefined;
    try {
      running = new LocalMinion(context.config).describe();
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      absence = error.message;
    }
    const isRight = isInstalled(running, source.digest());
    return { saltenv, url: publicUrl(source.url), version: running.version, isRight, absence };
  },
  plan({ source, source_hash, timeout, settle }, { saltenv, url, version, isRight, absence }) {
    if (isRight) return unchanged(`The minion already runs this build of ${version}.`);
    if (absence) return refuse(`Only a running minion can be upgraded. ${absence}`);
    return {
      kind: "change",
      steps: [
        { op: "call", name: "saltbox.upgrade", keywords: dict({ source, source_hash, saltenv, timeout, settle }) },
      ],
      predicted: {
        result: null,
        comment: `The minion would be upgraded from ${version} to ${url}.`,
        changes: dict({ old: dict({ version }), new: dict({ source: url }) }),
      },
      applied([step]) {
        const report = asDict(step?.returned);
        const changes = report.get("changed") ? dict({ old: report.get("old"), new: report.get("new") }) : dict();
        return { result: true, comment: String(report.get("comment")), changes };
      },
    };
  },
});
