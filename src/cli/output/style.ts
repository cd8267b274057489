// What an outputter is given: the settings, the colours, and the way to make a host's text safe.
import type { OutputSettings } from "../../config/output.ts";
import { escapeControls } from "../../host/terminal.ts";
import type { Value } from "../../value/value.ts";
import { rejoin } from "./lines.ts";

const CODES = {
  red: "31",
  green: "32",
  blue: "34",
  magenta: "35",
  cyan: "36",
  boldRed: "1;31",
  boldGreen: "1;32",
  boldYellow: "1;33",
  boldBlue: "1;34",
  boldMagenta: "1;35",
  reset: "0",
} as const;

export type Color = keyof typeof CODES;

export class Style {
  constructor(
    readonly settings: OutputSettings,
    private readonly hasColor: boolean,
    /** Whether the output may reach a terminal. */
    readonly isShown: boolean,
  ) {}

  code(color: Color): string {
    return this.hasColor ? `\x1b[0;${CODES[color]}m` : "";
  }

  /** All text from a host goes through this, directly or by `paint`. */
  safe(text: string): string {
    return this.isShown ? escapeControls(text) : text;
  }

  /** Salt's `strip_colors`, which it applies in some places only. */
  stripped(text: string): string {
    return this.settings.strip_colors ? text.replaceAll("\x1b", "?") : text;
  }

  paint(color: Color, text: string): string {
    return this.code(color) + this.safe(text) + this.code("reset");
  }

  /** Paints each line by itself. `indent` goes before the colour, and `hang` after it on all lines but the first. */
  paintLines(color: Color, text: string, indent: string, hang: string): string {
    return indent + rejoin(this.paint(color, text), `${this.code("reset")}\n${indent}${this.code(color)}${hang}`);
  }
}

/** Undefined means that the data has the wrong shape for this outputter; `nested` then prints it. */
export type Outputter = (data: Value, style: Style, hasFailed: boolean) => string | undefined;
