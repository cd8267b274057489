// What went wrong in a pillar compile, in two wordings: all of it, and as much as a minion may learn.
import { JsonFailure } from "../formats/json.ts";
import { YamlFailure } from "../formats/yaml/load.ts";
import { JinjaFailure } from "../render/jinja/index.ts";
import { TopFailure } from "../target/top.ts";
import { errorCode, Failure, type Place, placeText } from "../value/failure.ts";

/** A failure whose `summary` quotes no source text or data, which may be another minion's. */
export class PillarFailure extends Failure {
  override name = "PillarFailure";

  constructor(
    message: string,
    readonly summary = message,
  ) {
    super(message);
  }
}

/** Gathers failures, so that one compile reports every broken source. */
export class Problems {
  private readonly found: PillarFailure[] = [];

  add(message: string): void {
    this.found.push(new PillarFailure(message));
  }

  /** Undefined if `work` fails. `source` names what it was reading. */
  attempt<T>(source: string, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Error) || !(error instanceof Failure || errorCode(error))) throw error;
      this.found.push(new PillarFailure(`${source}: ${error.message}`, `${source}: ${summarize(error)}`));
      return undefined;
    }
  }

  throwIfAny(): void {
    if (this.found.length === 0) return;
    const report = (lines: string[]) => ["The pillar could not be compiled.", ...new Set(lines)].join("\n");
    throw new PillarFailure(
      report(this.found.map(({ message }) => message)),
      report(this.found.map(({ summary }) => summary)),
    );
  }
}

function summarize(error: Error): string {
  const at = (kind: string, place: Place) => `${kind} at ${placeText(place)}.`;
  const onLine = (kind: string, line: number | undefined) => `${kind}${line === undefined ? "" : ` on line ${line}`}.`;
  if (error instanceof PillarFailure) return error.summary;
  if (error instanceof JinjaFailure) return at("a template or syntax error", error.place);
  if (error instanceof TopFailure) return at("a malformed entry", error.place);
  if (error instanceof YamlFailure) return onLine("a YAML error", error.line);
  if (error instanceof JsonFailure) return onLine("a JSON error", error.line);
  return "it could not be read or rendered.";
}
