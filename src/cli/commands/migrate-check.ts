// `saltbox migrate check` and `saltbox migrate compare`.
import { masterKeys } from "../../config/master.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { dumpJson, parseJson } from "../../formats/json.ts";
import { readableYaml } from "../../formats/yaml/dump.ts";
import type { Outcome } from "../../setup/migrate/compare/outcome.ts";
import { outcomeText } from "../../setup/migrate/compare/text.ts";
import { arg } from "../../value/arg.ts";
import { explain, Failure } from "../../value/failure.ts";
import type { Value } from "../../value/value.ts";
import { type FlagValues, flag, flagGroup, type Invocation, UsageFailure } from "../flags.ts";
import { loadConfig } from "../settings.ts";
import type { configFlags } from "../shared-flags.ts";
import { printLine, printNotice } from "../stdio.ts";
import { readTarget, type targetFlags } from "../target-flags.ts";

export const reportFlags = flagGroup("For check and compare", {
  out: flag.value(
    "--out, --output=text|json|yaml",
    arg.oneOf("The form of the report.", ["text", "json", "yaml"]).optional(),
  ),
});

export const compareFlags = flagGroup("For compare", {
  source: flag.value(
    "--source=URL",
    arg.string("With a target: saltbox on the file server, or a folder of builds, as for migrate.minion.").optional(),
  ),
  sourceHash: flag.value("--source-hash=HASH", arg.string("Its hash, or a checksum file.").optional()),
  saltCall: flag.value("--salt-call=PATH", arg.string("The host's salt-call, if it is not found.").optional()),
  local: flag.switch("--local", "With no target: use this host's file and pillar roots, and no master."),
});

/** As for diff, so that a script can tell an answer from a failure to get one. */
const STATUS_TROUBLE = 2;

async function withTroubleStatus(name: string, work: () => number | Promise<number>): Promise<number> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof UsageFailure) throw error;
    printNotice(`${name}: ${explain(error)}`);
    return STATUS_TROUBLE;
  }
}

function print(out: FlagValues<typeof reportFlags>["out"], value: () => Value, text: () => string): void {
  if (out === "json") printLine(dumpJson(value(), { indent: 2 }));
  else printLine(out === "yaml" ? readableYaml(value()).trimEnd() : text());
}

export function runCheck(from: string, { name, flags, words: [, glob = "*"] }: Invocation<typeof reportFlags>) {
  const {
    checkInstallation,
  }: typeof import("../../setup/migrate/check/index.ts") = require("../../setup/migrate/check/index.ts");
  const {
    isClear,
    reportText,
    reportValue,
  }: typeof import("../../setup/migrate/check/report.ts") = require("../../setup/migrate/check/report.ts");
  return withTroubleStatus(name, () => {
    const report = checkInstallation(from, compileFnmatch(glob));
    if (glob !== "*" && report.minions.length === 0) throw new Failure(`No minion's id matches '${glob}'.`);
    print(
      flags.out,
      () => reportValue(report),
      () => reportText(report),
    );
    return Number(!isClear(report));
  });
}

type Comparing = Invocation<typeof reportFlags & typeof compareFlags & typeof targetFlags & typeof configFlags>;

export function runCompare(from: string, invocation: Comparing) {
  const { name, flags, words } = invocation;
  return withTroubleStatus(name, async () => {
    const hosts = words[1] === undefined ? [compareThisHost(from, flags)] : await compareTarget(words[1], invocation);
    print(
      flags.out,
      () => parseJson(JSON.stringify({ hosts }), "the report"),
      () => hosts.map(outcomeText).join("\n"),
    );
    const has = (result: Outcome["result"]) => hosts.some((host) => host.result === result);
    return has("error") ? STATUS_TROUBLE : Number(has("different"));
  });
}

function compareThisHost(configDir: string, { saltCall, local }: Comparing["flags"]): Outcome {
  const {
    compareHere,
  }: typeof import("../../setup/migrate/compare/host.ts") = require("../../setup/migrate/compare/host.ts");
  return compareHere({ configDir, program: saltCall, isLocal: local });
}

function compareTarget(word: string, invocation: Comparing): Promise<Outcome[]> {
  const {
    compareFleet,
  }: typeof import("../../setup/migrate/compare/fleet.ts") = require("../../setup/migrate/compare/fleet.ts");
  const { source, sourceHash, saltCall } = invocation.flags;
  if (source === undefined)
    throw new UsageFailure("The hosts need saltbox. Put it on the file server, and add --source=salt://saltbox.");
  const target = readTarget(invocation.flags, word);
  const { config } = loadConfig("master", masterKeys, invocation);
  return compareFleet(config, { target, source, sourceHash, saltCall, notice: printNotice });
}
