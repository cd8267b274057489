// What is wrong with a state tree, collected so that one pass reports all of it.
import { limits } from "../config/limits.ts";
import { type Place, placeText } from "../value/failure.ts";
import { suggestion } from "../value/suggest.ts";

/** Finding a line has a cost, so it waits until a message needs it. Data from an argument has no place. */
export type Locate = () => Place | undefined;

export const nowhere: Locate = () => undefined;

export type ProblemKind =
  "render" | "structure" | "missing-sls" | "requisite" | "argument" | "function" | "value" | "unchecked";

export interface Problem {
  readonly severity: "error" | "warning";
  readonly kind: ProblemKind;
  readonly message: string;
  readonly place?: Place | undefined;
  readonly sls?: string | undefined;
  /** The `include` entries that led to the file, innermost first. */
  readonly includedFrom?: readonly Place[] | undefined;
}

/** The file that something was written in. */
export interface Origin {
  readonly sls: string | undefined;
  readonly saltenv: string | undefined;
  readonly includedFrom: readonly Locate[];
}

export const located = (place: Place | undefined, message: string): string =>
  place ? `${placeText(place)}: ${message}` : message;

export const problemText = ({ place, message, includedFrom = [] }: Problem): string =>
  [located(place, message), ...includedFrom.map((include) => `  included from ${placeText(include)}`)].join("\n");

export class Problems {
  all: Problem[] = [];
  private suggestionsLeft = limits.stateSuggestionsMax;

  error(kind: ProblemKind, message: string, locate: Locate, origin?: Origin): void {
    this.add("error", kind, message, locate, origin);
  }

  warning(kind: ProblemKind, message: string, locate: Locate, origin?: Origin): void {
    this.add("warning", kind, message, locate, origin);
  }

  of(severity: Problem["severity"]): Problem[] {
    return this.all.filter((problem) => problem.severity === severity);
  }

  /** Removes and returns the warnings, for a caller that will show them. */
  takeWarnings(): Problem[] {
    const warnings = this.of("warning");
    this.all = this.of("error");
    return warnings;
  }

  /** Each suggestion scans every known name, so a tree with thousands of mistakes gets only the first few. */
  suggest(name: string, known: () => Iterable<string>): string {
    return this.suggestionsLeft-- > 0 ? suggestion(name, known()) : "";
  }

  private add(severity: Problem["severity"], kind: ProblemKind, message: string, locate: Locate, origin?: Origin) {
    const includedFrom = origin?.includedFrom.flatMap((include) => include() ?? []);
    const place = locate();
    this.all.push({
      severity,
      kind,
      ...(place ? { message, place } : splitPlace(message)),
      sls: origin?.sls,
      includedFrom,
    });
  }
}

/** The renderers and the top file's reader open their messages with a place. */
function splitPlace(text: string): Pick<Problem, "message" | "place"> {
  const [, file, line, message] = /^([^\s:]+\.\w+)(?::(\d+))?: (.*)$/s.exec(text) ?? [];
  if (file === undefined || message === undefined) return { message: text };
  return { message, place: { file, line: line === undefined ? undefined : Number(line) } };
}
