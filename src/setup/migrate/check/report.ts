// The report of a check, for people and for scripts.
import { type Dict, dict } from "../../../value/value.ts";
import { type Finding, findingText } from "./findings.ts";
import type { Bridge } from "./platform.ts";

export interface MinionReport {
  readonly id: string;
  /** Empty if it is not known. */
  readonly saltVersion: string;
  /** Undefined for a minion that has no master. */
  readonly bridge: Bridge | undefined;
  readonly sls: readonly string[];
  readonly findings: readonly Finding[];
}

export interface CheckReport {
  readonly folder: string;
  readonly roles: readonly ("master" | "minion")[];
  /** Functions in the job cache. */
  readonly callCount: number;
  readonly findings: readonly Finding[];
  readonly minions: readonly MinionReport[];
}

const having = (findings: readonly Finding[], severity: Finding["severity"]): Finding[] =>
  findings.filter((finding) => finding.severity === severity);

function verdictOf({ findings }: Pick<MinionReport, "findings">): "ready" | "blocked" | "unknown" {
  if (having(findings, "lack").length > 0) return "blocked";
  return having(findings, "unknown").length > 0 ? "unknown" : "ready";
}

export const isClear = (report: CheckReport): boolean =>
  [report, ...report.minions].every((part) => verdictOf(part) === "ready");

const idsOn = ({ minions }: CheckReport, bridge: Bridge): string[] =>
  minions.filter((minion) => minion.bridge === bridge).map(({ id }) => id);

/** What no check of this host could have seen. */
const unseen = ({ roles }: CheckReport): string[] => [
  ...(roles.includes("master")
    ? [
        "Other hosts' own settings, schedules and beacons. Run this check on each kind of host.",
        "Functions that were last used before the oldest job in Salt's cache, and scripts that import Salt.",
      ]
    : []),
  "What templates' commands would answer. 'saltbox migrate compare' runs them on the host.",
];

const section = (heading: string, lines: readonly string[]): string[] =>
  lines.length === 0 ? [] : ["", `${heading}:`, ...lines.map((line) => `  ${line}`)];

/** Minions with the same reasons share them. */
function minionLines(minions: readonly MinionReport[]): string[] {
  const reasonsOf = ({ findings }: MinionReport) =>
    (["lack", "unknown", "note"] as const).flatMap((severity) =>
      having(findings, severity).map((one) => `  ${severity === "lack" ? "" : `${severity}: `}${findingText(one)}`),
    );
  const groups = Map.groupBy(minions, (minion) => JSON.stringify(reasonsOf(minion)));
  return [...groups.values()].flatMap((group) => [
    group.map(({ id }) => id).join(", "),
    ...group.slice(0, 1).flatMap(reasonsOf),
  ]);
}

export function reportText(report: CheckReport): string {
  const { folder, roles, findings, minions, callCount } = report;
  const lines = (severity: Finding["severity"]) => having(findings, severity).map(findingText);
  const { ready = [], blocked = [], unknown = [] } = Object.groupBy(minions, verdictOf);
  const [needsVersion2, tooOld] = [idsOn(report, "v2"), idsOn(report, "too-old")];
  const jobs = roles.includes("master") ? `, and ${callCount} call(s) in the job cache` : "";
  return [
    `Salt ${roles.join(" and ")} in ${folder}: ${minions.length} minion(s)${jobs}.`,
    ...section("In use, and lacking in saltbox", lines("lack")),
    ...section("Could not be read", lines("unknown")),
    ...section("Without effect in saltbox", lines("note")),
    ...section("Can move today", minionLines(ready)),
    ...section("Cannot move yet", minionLines(blocked)),
    ...section("Cannot be told", minionLines(unknown)),
    ...section("Under a saltbox master", [
      ...(needsVersion2.length > 0 ? [`These need salt_minions_v2: ${JSON.stringify(needsVersion2)}`] : []),
      ...(tooOld.length > 0 ? [`These are refused until Salt is upgraded: ${tooOld.join(", ")}`] : []),
    ]),
    ...section("Not checked", unseen(report)),
    "",
    `${ready.length} minion(s) can move, ${blocked.length} cannot, and ${unknown.length} cannot be told.`,
  ].join("\n");
}

function findingValue({ severity, kind, name, place, message }: Finding): Dict {
  const [, file = null, line] = /^(\/.*?)(?::(\d+))?$/s.exec(place ?? "") ?? [];
  const where = { place: place ?? null, file, line: line === undefined ? null : Number(line) };
  return dict({ severity, kind, name, ...where, message });
}

export const reportValue = (report: CheckReport): Dict =>
  dict({
    format: 1,
    folder: report.folder,
    roles: [...report.roles],
    findings: report.findings.map(findingValue),
    minions: new Map(
      report.minions.map((minion) => [
        minion.id,
        dict({
          verdict: verdictOf(minion),
          salt_version: minion.saltVersion || null,
          bridge: minion.bridge ?? null,
          sls: [...minion.sls],
          findings: minion.findings.map(findingValue),
        }),
      ]),
    ),
    salt_minions_v2: idsOn(report, "v2"),
    too_old: idsOn(report, "too-old"),
    not_checked: unseen(report),
  });
