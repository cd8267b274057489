// `saltbox lint`: checks a state tree without a master, and without running anything.

import { existsSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { minionConfig } from "../../config/minion.ts";
import { silentJob } from "../../declare/context.ts";
import { dumpJson } from "../../formats/json.ts";
import { loadYaml } from "../../formats/yaml/load.ts";
import { distributionGrains } from "../../host/grains/distribution.ts";
import { processGrains, systemGrains } from "../../host/grains/system.ts";
import { Logger } from "../../host/log.ts";
import { systemText } from "../../host/system-file.ts";
import { readText } from "../../host/text-file.ts";
import { createContext } from "../../modules/context.ts";
import { localSite } from "../../modules/local-site.ts";
import { LACK_KINDS } from "../../state/lint/lacks.ts";
import { Linter, type LintReport } from "../../state/lint/lint.ts";
import { type Problem, problemText } from "../../state/problems.ts";
import { arg } from "../../value/arg.ts";
import { placeText } from "../../value/failure.ts";
import { jidAt } from "../../value/jid.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isDict } from "../../value/value.ts";
import { defineCommand, type FlagValues, flag, UsageFailure } from "../flags.ts";
import { pathArg } from "../shared-flags.ts";
import { printLine } from "../stdio.ts";

const lintFlags = {
  grains: flag.value("--grains=FILE", pathArg("Grains as YAML or JSON, over this host's system and release.")),
  pillar: flag.value("--pillar=FILE", pathArg("Pillar data as YAML or JSON.")),
  pillarRoot: flag.value("--pillar-root=DIR", pathArg("A pillar tree to compile. --pillar is merged over it.")),
  fileRoot: flag.values("--file-root=DIR", arg.string("A further root of the tree, such as a formula.")),
  ignore: flag.values("--ignore=GLOB", arg.string("Paths to leave out of the tree, such as 'test/*'.")),
  id: flag.value("--id=NAME", arg.string("The minion's name; by default the `id` grain, or else `minion`.").optional()),
  out: flag.value("--out, --output=text|json", arg.oneOf("The form of the report.", ["text", "json"]).default("text")),
  strict: flag.switch("--strict", "Exit with 1 for warnings too."),
};

export default defineCommand({
  summary: "Check a state tree without running anything.",
  usage: "PATH [SLS...]",
  details:
    "PATH is the root of a state tree, or one SLS file. Named SLS files are checked as one run; with none, the " +
    "highstate is checked, and then every other SLS. The exit status is 0 if there is no error, 1 if there is one, " +
    "and 64 for a wrong command line.",
  flags: lintFlags,
  examples: [
    ["./salt --pillar-root ./pillar --id web1", "Check the tree as web1 would see it."],
    ["nginx-formula nginx --pillar pillar.example --out json", "Check one SLS and what it includes, for a script."],
  ],
  run({ flags, words: [path, ...names] }) {
    if (path === undefined) throw new UsageFailure("Name the folder of a state tree.");
    const isFile = !statSync(existing(path)).isDirectory();
    if (isFile && !path.endsWith(".sls")) throw new UsageFailure(`${path} is neither a folder nor an SLS file.`);
    const context = offlineContext(isFile ? dirname(path) : path, flags);
    const report = new Linter().lint(
      context,
      readData(flags.pillar),
      isFile ? [basename(path, ".sls"), ...names] : names,
    );
    if (report.slsCount + report.problems.length === 0) throw new UsageFailure(`There is no SLS file in ${path}.`);
    printLine(flags.out === "json" ? dumpJson(reportValue(report), { indent: 2 }) : reportText(report));
    return Number(countOf(report, "error") > 0 || (flags.strict && report.problems.length > 0));
  },
});

function existing(path: string): string {
  if (!existsSync(path)) throw new UsageFailure(`${path} does not exist.`);
  return resolve(path);
}

function readData(path: string | undefined): Dict | undefined {
  if (path === undefined) return undefined;
  const data = loadYaml(readText(existing(path)), path) ?? new Map();
  if (!isDict(data)) throw new UsageFailure(`${path} must hold a mapping.`);
  return data;
}

/** It reads no configuration folder, so the result depends on the command line alone. */
function offlineContext(root: string, flags: FlagValues<typeof lintFlags>) {
  const given = readData(flags.grains) ?? new Map();
  const id = flags.id ?? str(given.get("id") ?? "minion");
  const [host = id, ...domain] = id.split(".");
  const names = { host, nodename: host, domain: domain.join("."), fqdn: id };
  const own = dict({ ...distributionGrains(systemText), ...systemGrains(), ...processGrains(), ...names });
  const grains = new Map([...own, ...given]);
  const rootsOf = (...folders: string[]) => dict({ base: folders.map(existing) });
  const config = minionConfig(
    dict({
      id,
      file_client: "local",
      file_roots: rootsOf(root, ...flags.fileRoot),
      pillar_roots: flags.pillarRoot === undefined ? rootsOf() : rootsOf(flags.pillarRoot),
      file_ignore_glob: [...flags.ignore],
      gpg_decrypt: false,
      __cli: "salt-call",
    }),
  );
  const job = silentJob(jidAt(Date.now()));
  return createContext({
    config,
    grains: grains.set("id", id),
    site: localSite(config),
    job,
    log: new Logger("error"),
  });
}

const countOf = ({ problems }: LintReport, severity: Problem["severity"]): number =>
  problems.filter((problem) => problem.severity === severity).length;

const sortedLacks = ({ lacks }: LintReport) => LACK_KINDS.map((kind) => [kind, [...lacks[kind]].sort()] as const);

function reportText(report: LintReport): string {
  const problems = report.problems.map((one) => problemText({ ...one, message: `${one.severity}: ${one.message}` }));
  const lacks = sortedLacks(report)
    .filter(([, names]) => names.length > 0)
    .map(([kind, names]) => `  ${kind.replace("python_", "Python ")}: ${names.join(", ")}`);
  const checked = `${report.slsCount} SLS file(s), ${report.stateCount} state(s)`;
  const summary = `${checked}: ${countOf(report, "error")} error(s), ${countOf(report, "warning")} warning(s)`;
  return [
    ...problems,
    ...(lacks.length > 0 ? ["", "The tree needs, and saltbox lacks:", ...lacks, ""] : []),
    summary,
  ].join("\n");
}

const reportValue = (report: LintReport): Dict =>
  dict({
    problems: report.problems.map(({ severity, kind, place, message, includedFrom = [] }) =>
      dict({
        severity,
        kind,
        file: place?.file ?? null,
        line: place?.line ?? null,
        message,
        included_from: includedFrom.map(placeText),
      }),
    ),
    lacks: new Map(sortedLacks(report)),
    sls_files: report.slsCount,
    states: report.stateCount,
    errors: countOf(report, "error"),
    warnings: countOf(report, "warning"),
  });
