// The text of a crontab, laid out as Salt lays it out, so that each can take over the other's entries.
import { bareLines } from "../../formats/lines.ts";

export const TIME_FIELDS = ["minute", "hour", "daymonth", "month", "dayweek"] as const;
export type TimeField = (typeof TIME_FIELDS)[number];

export interface Job {
  /** The five time fields, or one word such as `@reboot`. */
  readonly when: readonly string[];
  readonly cmd: string;
  readonly identifier: string | undefined;
  readonly comment: string | undefined;
  readonly commented: boolean;
}

export interface Variable {
  readonly name: string;
  readonly value: string;
}

export interface Crontab {
  /** The lines above the marker, which are the user's own. */
  readonly pre: readonly string[];
  readonly variables: readonly Variable[];
  readonly jobs: readonly Job[];
  /** Lines below the marker that belong to no entry. They are kept, at the end. */
  readonly strays: readonly string[];
}

const MARKER = "# Lines below here are managed by Salt, do not edit";
export const IDENTIFIER_MARK = "SALT_CRON_IDENTIFIER";
const DISABLED_MARK = "#DISABLED#";
/** Older releases of Salt wrote this for a job without an identifier. */
const NO_IDENTIFIER = "NO ID SET";

export const isSpecial = ({ when }: Pick<Job, "when">): boolean => when.length === 1;

/** As it reads back from a crontab. */
export const plainComment = (comment: string): string => comment.replace(/^[# ]+|[ \t]+$/gm, "").trimEnd();

function heading(lines: readonly string[]): Pick<Job, "comment" | "identifier"> {
  const parts = lines.map((line) => line.split(IDENTIFIER_MARK));
  const identifier = parts.findLast((part) => part.length > 1)?.[1]?.slice(1);
  return {
    comment: lines.length > 0 ? parts.map(([text = ""]) => plainComment(text)).join("\n") : undefined,
    identifier: identifier && identifier !== NO_IDENTIFIER ? identifier : undefined,
  };
}

export function parseCrontab(text: string): Crontab {
  const lines = bareLines(text);
  const start = lines.includes(MARKER) ? lines.indexOf(MARKER) : lines.length;
  const variables: Variable[] = [];
  const jobs: Job[] = [];
  const strays: string[] = [];
  const comments: string[] = [];
  for (const whole of lines.slice(start).filter((line) => line !== MARKER && line.trim() !== "")) {
    const commented = whole.startsWith(DISABLED_MARK);
    const line = whole.slice(commented ? DISABLED_MARK.length : 0).trimStart();
    const [, when, cmd = ""] = /^(@\S+|[\d*~]\S*(?:\s+\S+){4})\s+(.+)/s.exec(line) ?? [];
    const [, name, value = ""] = /^([^\s=]+)\s*=\s*(.*)/s.exec(line) ?? [];
    if (line.startsWith("#")) comments.push(line);
    else if (when) jobs.push({ when: when.split(/\s+/), cmd, commented, ...heading(comments.splice(0)) });
    else if (name && !commented) variables.push({ name, value });
    else strays.push(whole);
  }
  return { pre: lines.slice(0, start), variables, jobs, strays: [...strays, ...comments] };
}

function linesOf({ when, cmd, identifier, comment, commented }: Job): string[] {
  const line = `${commented ? DISABLED_MARK : ""}${when.join(" ")} ${cmd}`;
  if (comment === undefined && identifier === undefined) return [line];
  const words = ["#", comment?.replaceAll("\n", "\n# "), identifier && `${IDENTIFIER_MARK}:${identifier}`];
  return [words.filter(Boolean).join(" "), line];
}

export const crontabText = ({ pre, variables, jobs, strays }: Crontab): string =>
  [
    ...pre,
    MARKER,
    ...variables.map(({ name, value }) => `${name}=${value || '""'}`),
    ...jobs.filter((job) => !isSpecial(job)).flatMap(linesOf),
    ...jobs.filter(isSpecial).flatMap(linesOf),
    ...strays,
    "",
  ].join("\n");
