// A template's failure, shown with its place, the lines around it and the way there.
import { Failure, type Place, placeText } from "../../value/failure.ts";
import type { JinjaSource } from "./environment.ts";

/** A line of a template. */
export interface Site {
  readonly source: Pick<JinjaSource, "path" | "text">;
  readonly line: number;
}

/** One step of the way to the running line: `what` reads as "in macro 'x', called" or "included". */
export interface Step {
  readonly what: string;
  readonly site: Site;
}

const EXCERPT_RADIUS = 2;
const EXCERPT_WIDTH = 160;
const STEPS_SHOWN = 10;

export const placeOf = ({ source, line }: Site): Place => ({ file: source.path, line });

export class JinjaFailure extends Failure {
  override name = "JinjaFailure";
  readonly place: Place;

  /** `problem` is the message without its place. `steps` go from the outermost inwards. */
  constructor(
    readonly problem: string,
    readonly site: Site,
    readonly steps: readonly Step[] = [],
    options?: ErrorOptions,
  ) {
    super([`${placeText(placeOf(site))}: ${problem}`, ...excerpt(site), ...trail(steps)].join("\n"), options);
    this.place = placeOf(site);
  }
}

function excerpt({ source, line }: Site): string[] {
  const first = Math.max(1, line - EXCERPT_RADIUS);
  const lines = source.text.replace(/^\ufeff|\r?\n$/g, "").split(/\r\n?|\n/, line + EXCERPT_RADIUS);
  const width = String(lines.length).length;
  return lines.slice(first - 1).map((text, index) => {
    const shown = text.length > EXCERPT_WIDTH ? `${text.slice(0, EXCERPT_WIDTH)}...` : text;
    return `${first + index === line ? ">" : " "} ${String(first + index).padStart(width)} | ${shown}`.trimEnd();
  });
}

/** Recursion repeats its steps, so each is shown once. */
function trail(steps: readonly Step[]): string[] {
  const lines = [...new Set(steps.map(({ what, site }) => `  ${what} from ${placeText(placeOf(site))}`))].reverse();
  if (lines.length > STEPS_SHOWN) lines.splice(STEPS_SHOWN - 2, lines.length - STEPS_SHOWN + 1, "  ...");
  return lines;
}
