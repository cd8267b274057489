// The summary of a state run on many hosts: those that changed and failed in the same way form one group.
import { limits } from "../../config/limits.ts";
import { str } from "../../value/repr.ts";
import { itemsOf, type Value } from "../../value/value.ts";
import { outcomeOf } from "./state-block.ts";
import { readStateRun, type StateResult } from "./state-run.ts";
import type { Color, Style } from "./style.ts";

/** From the worst, which is also the order of printing. */
const OUTCOMES = {
  Missing: { label: "no return", color: "red" },
  Error: { label: "error", color: "red" },
  Failed: { label: "failed", color: "red" },
  Differs: { label: "would change", color: "boldYellow" },
  Changed: { label: "changed", color: "cyan" },
} as const satisfies Record<string, { label: string; color: Color }>;

type Outcome = keyof typeof OUTCOMES;

const RANKS = Object.keys(OUTCOMES);
const LABEL_WIDTH = Math.max(...Object.values(OUTCOMES).map(({ label }) => label.length));

interface Finding {
  readonly outcome: Outcome;
  readonly text: string;
}

interface Group {
  readonly hosts: string[];
  /** The first few, worst first. */
  readonly findings: readonly Finding[];
  readonly findingCount: number;
}

/**
 * Hosts are alike when the same states changed, and the same ones failed with the same first line of comment.
 * The changes themselves do not count, since process ids and rendered files differ on every host.
 */
export class RunSummary {
  private readonly groups = new Map<string, Group>();

  /** Takes what a state function returned. Nothing of it is kept but a few short lines for each group. */
  add(host: string, value: Value): void {
    const findings = readStateRun(value)?.flatMap(stateFinding);
    this.record(host, findings ?? (itemsOf(value) ?? [value]).map((error) => finding("Error", str(error))));
  }

  /** `reason` is what such hosts have in common, such as `offline`. */
  addMissing(host: string, reason: string): void {
    this.record(host, [finding("Missing", reason)]);
  }

  format(style: Style): string {
    const groups = [...this.groups.values()];
    for (const { hosts } of groups) hosts.sort();
    groups.sort(
      (a, b) =>
        rank(a.findings[0]) - rank(b.findings[0]) ||
        b.hosts.length - a.hosts.length ||
        (String(a.hosts[0]) < String(b.hosts[0]) ? -1 : 1),
    );
    const hostCount = groups.reduce((sum, { hosts }) => sum + hosts.length, 0);
    const title = style.paint("cyan", `Summary of ${counted(hostCount, "host")} in ${counted(groups.length, "group")}`);
    return [title, ...groups.map((group) => groupText(group, style))].join("\n\n");
  }

  private record(host: string, findings: Finding[]): void {
    findings.sort((a, b) => rank(a) - rank(b));
    const key = Bun.SHA256.hash(JSON.stringify(findings), "base64");
    const group = this.groups.get(key);
    if (group) group.hosts.push(host);
    else this.groups.set(key, { hosts: [host], findings: keep(findings), findingCount: findings.length });
  }
}

const rank = (found: Finding | undefined): number => (found ? RANKS.indexOf(found.outcome) : RANKS.length);

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

const firstLine = (text: string): string => text.trim().split(/[\r\n]/, 1)[0] ?? "";

const finding = (outcome: Outcome, text: string): Finding => ({ outcome, text: firstLine(text) });

function stateFinding(state: StateResult): Finding[] {
  const outcome = outcomeOf(state);
  if (outcome === "Clean") return [];
  const name = state.name === state.id ? "" : ` (${firstLine(state.name)})`;
  const cause = outcome === "Failed" && state.comment ? `: ${firstLine(state.comment)}` : "";
  return [finding(outcome, `${state.module}.${state.fun} ${state.id}${name}${cause}`)];
}

/** Copies the text, since a slice would keep the whole return that it came from alive. */
const keep = (findings: readonly Finding[]): Finding[] =>
  findings.slice(0, limits.summaryLinesMax).map(({ outcome, text }) => {
    const shown = text.length > limits.summaryLineCharsMax ? `${text.slice(0, limits.summaryLineCharsMax)}...` : text;
    return { outcome, text: Buffer.from(shown).toString() };
  });

function groupText({ hosts, findings, findingCount }: Group, style: Style): string {
  const more = (count: number, before: string) => (count > 0 ? `${before}and ${count} more` : "");
  const named = hosts.slice(0, limits.summaryHostsMax);
  const heading = `${counted(hosts.length, "host")}: ${named.join(", ")}${more(hosts.length - named.length, " ")}`;
  const lines = findings.map(({ outcome, text }) => {
    const { label, color } = OUTCOMES[outcome];
    return `    ${style.paint(color, label.padEnd(LABEL_WIDTH))}  ${style.safe(style.stripped(text))}`;
  });
  const body = lines.length > 0 ? lines.join("\n") : `    ${style.paint("green", "no changes")}`;
  return `${style.safe(style.stripped(heading))}\n${body}${more(findingCount - findings.length, "\n    ")}`;
}
