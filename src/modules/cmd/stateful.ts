// Reads the report of a `stateful` command: a JSON object, or a last line of key=value words.
import type { Outcome } from "../../declare/state.ts";
import { parseJson } from "../../formats/json.ts";
import { splitShellWords } from "../../formats/shell-words.ts";
import type { CommandResult } from "../../host/command.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict } from "../../value/value.ts";
import { resultDict } from "./arguments.ts";

interface Report {
  readonly fields: Dict;
  /** The output that came before the report. */
  readonly rest: string;
}

export function statefulOutcome(ran: CommandResult): Outcome {
  const result = !ran.retcode;
  if (ran.stdout === "") return { result, comment: ran.stderr, changes: new Map() };
  const report = unlessMalformed(() => jsonReport(ran.stdout)) ?? unlessMalformed(() => wordsReport(ran.stdout));
  const changed = str(report?.fields.get("changed") ?? "no").toLowerCase();
  if (!report || !/^(true|yes|1|false|no|0)$/.test(changed)) {
    const comment =
      "A stateful command must print a JSON object, or end with a line such as: changed=yes comment='Done'";
    return { result: false, comment, changes: resultDict(ran) };
  }
  const comment = str(report.fields.get("comment") ?? "");
  if (/^(false|no|0)$/.test(changed)) return { result, comment, changes: new Map() };
  const changes = new Map([...resultDict(ran), ...report.fields]).set("stdout", report.rest);
  changes.delete("comment");
  return { result, comment, changes };
}

function unlessMalformed(read: () => Report | undefined): Report | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

function jsonReport(output: string): Report | undefined {
  const fields = parseJson(output);
  return isDict(fields) ? { fields, rest: "" } : undefined;
}

function wordsReport(output: string): Report | undefined {
  const lastBreak = output.trimEnd().lastIndexOf("\n");
  const fields: Dict = new Map();
  for (const word of splitShellWords(output.slice(lastBreak + 1))) {
    const sign = word.indexOf("=");
    if (sign < 0) return undefined;
    fields.set(word.slice(0, sign), word.slice(sign + 1));
  }
  return { fields, rest: output.slice(0, Math.max(0, lastBreak)) };
}
