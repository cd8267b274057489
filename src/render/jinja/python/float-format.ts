// The digits of a float in the notations f, e and g. JavaScript's own round ties upwards and stop at 1e21.
import { floatText } from "../../../value/repr.ts";
import { ratioOf, scaledAndRounded } from "./numbers.ts";

export function fixed(size: number, decimals: number, keepsPoint = false): string {
  const digits = String(scaledAndRounded(ratioOf(size), decimals)).padStart(decimals + 1, "0");
  const cut = digits.length - decimals;
  return `${digits.slice(0, cut)}${decimals > 0 || keepsPoint ? "." : ""}${digits.slice(cut)}`;
}

/** The first `count` significant digits, and the power of ten of the first. */
function significant(size: number, count: number): { digits: string; exponent: number } {
  const exponent = Number(size.toExponential(100).split("e")[1]);
  const digits = String(scaledAndRounded(ratioOf(size), count - 1 - exponent)).padEnd(count, "0");
  return { digits: digits.slice(0, count), exponent: exponent + digits.length - count };
}

function scientific(size: number, decimals: number, keepsPoint: boolean): string {
  const { digits, exponent } = significant(size, decimals + 1);
  const power = `${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
  return `${digits[0]}${decimals > 0 || keepsPoint ? "." : ""}${digits.slice(1)}e${power}`;
}

/** With no type at all, a whole number keeps its ".0", which takes the room of one digit. */
function general(size: number, precision: number, alternate: boolean, typeless: boolean): string {
  const count = Math.max(1, precision);
  const { exponent } = significant(size, count);
  const isPlain = exponent >= -4 && exponent < (typeless ? count - 1 : count);
  const full = isPlain ? fixed(size, count - 1 - exponent, alternate) : scientific(size, count - 1, alternate);
  const text = alternate || !full.includes(".") ? full : full.replace(/\.?0*(?=e|$)/, "");
  return typeless && /^\d+$/.test(text) ? `${text}.0` : text;
}

/** `size` has no sign. `type` is one of `eEfFgGn%`, or empty. */
export function floatDigits(size: number, type: string, precision: number | undefined, alternate: boolean): string {
  if (type === "%") return `${floatDigits(size * 100, "f", precision, alternate)}%`;
  const lower = type.toLowerCase();
  if (lower !== type) return floatDigits(size, lower, precision, alternate).toUpperCase();
  if (!Number.isFinite(size)) return floatText(size);
  if (type === "f") return fixed(size, precision ?? 6, alternate);
  if (type === "e") return scientific(size, precision ?? 6, alternate);
  if (type !== "" || precision !== undefined) return general(size, precision ?? 6, alternate, type === "");
  return alternate ? floatText(size).replace(/^\d(?=e)/, "$&.") : floatText(size);
}
