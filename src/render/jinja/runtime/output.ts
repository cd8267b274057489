// Text as it is rendered, piece by piece, with the source of each piece.
import { checkItemCount, checkTextLength } from "../budget.ts";
import type { PrintedString, Rendered } from "../environment.ts";
import { placeOf, type Site } from "../failure.ts";

/** "text" is copied from the template, so its lines are the template's. "string" and "value" are computed. */
type PieceKind = "text" | "string" | "value";

interface Piece {
  readonly text: string;
  readonly kind: PieceKind;
  readonly site: Site;
  /** The output of a macro or block that this piece may have been made from. */
  readonly inner: Output | undefined;
}

export class Output {
  text = "";
  private readonly pieces: Piece[] = [];
  private hasStandIns = false;

  /** The text with a guard's stand-ins, whose lines are the ones that are traced. */
  get guarded(): string {
    return this.hasStandIns ? this.pieces.map((piece) => piece.text).join("") : this.text;
  }

  write(text: string, kind: PieceKind, site: Site, inner?: Output, standIn = text): void {
    if (standIn === "" && kind !== "string") return;
    checkTextLength(this.text.length + text.length);
    checkItemCount(this.pieces.push({ text: standIn, kind, site, inner }));
    if (standIn !== text) this.hasStandIns = true;
    this.text += text;
  }

  /** For each line, the first site that wrote more than whitespace on it. */
  lineSites(): Site[] {
    const sites: Site[] = [];
    let line = 0;
    let settled = false;
    for (const { text, kind, site, inner } of this.pieces) {
      const parts = text.split("\n");
      // A filter such as `indent` changes the text but keeps its lines.
      const innerSites = inner?.guarded.split("\n").length === parts.length ? inner.lineSites() : undefined;
      for (const [index, part] of parts.entries()) {
        if (index > 0) [line, settled] = [line + 1, false];
        if (settled) continue;
        sites[line] = innerSites?.[index] ?? (kind === "text" ? { ...site, line: site.line + index } : site);
        settled = part.trim() !== "";
      }
    }
    return sites;
  }

  private collectStrings(found: PrintedString[], position: { offset: number; line: number }): void {
    for (const { text, kind, site, inner } of this.pieces) {
      if (inner?.guarded === text) {
        inner.collectStrings(found, position);
        continue;
      }
      if (kind === "string" && !inner) found.push({ text, ...position, place: placeOf(site) });
      position.offset += text.length;
      for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) position.line++;
    }
  }

  rendered(): Rendered {
    let sites: Site[] | undefined;
    return {
      text: this.guarded,
      placeOf: (line) => {
        sites ??= this.lineSites();
        const site = sites[Math.min(line, sites.length) - 1];
        return site && placeOf(site);
      },
      printedStrings: () => {
        const found: PrintedString[] = [];
        this.collectStrings(found, { offset: 0, line: 1 });
        return found;
      },
    };
  }
}
