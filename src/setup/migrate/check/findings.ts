// What a check finds, each thing once.
import type { Attempt } from "../../../config/load.ts";
import { errorCode, Failure, messageOf } from "../../../value/failure.ts";

export interface Finding {
  /** `lack`: it is in use and would stop working. `unknown`: it could not be read or told. `note`: for information. */
  readonly severity: "lack" | "unknown" | "note";
  readonly kind:
    | "setting"
    | "function"
    | "state"
    | "argument"
    | "filter"
    | "renderer"
    | "runner"
    | "returner"
    | "beacon"
    | "schedule"
    | "reactor"
    | "extension"
    | "pillar"
    | "compile"
    | "host"
    | "file";
  readonly name: string;
  /** A file, with its line where there is one. */
  readonly place?: string | undefined;
  readonly message: string;
}

const maker =
  (severity: Finding["severity"]) =>
  (kind: Finding["kind"], name: string, message: string, place?: string): Finding => ({
    severity,
    kind,
    name,
    place,
    message,
  });

export const lack = maker("lack");
export const unknown = maker("unknown");
export const note = maker("note");

export const findingText = ({ place, message }: Finding): string =>
  place === undefined || message.includes(place) ? message : `${place}: ${message}`;

export class Findings {
  private readonly byText = new Map<string, Finding>();

  /** `whole` gets each finding too. */
  constructor(private readonly whole?: Findings) {}

  get all(): Finding[] {
    return [...this.byText.values()];
  }

  add(...findings: readonly Finding[]): void {
    this.whole?.add(...findings);
    for (const finding of findings) this.byText.getOrInsert(`${finding.severity} ${findingText(finding)}`, finding);
  }

  /** What cannot be read costs one finding, and the check goes on. */
  readonly attempt: Attempt = (path, read) => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Failure) && !errorCode(error)) throw error;
      const cause = error instanceof Failure ? firstLine(messageOf(error)) : `It cannot be read (${errorCode(error)}).`;
      this.add(unknown("file", path, cause.replace(/ Run as a user who can.*/, ""), path));
      return undefined;
    }
  };
}

/** The further lines of an error quote the source, or what it rendered to. */
export const firstLine = (text: string): string => text.split("\n", 1)[0] ?? "";
