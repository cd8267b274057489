// Python's range, and the positions that a slice selects.
import { Failure } from "../../../value/failure.ts";
import { equals, type Value } from "../../../value/value.ts";
import { JinjaObject } from "../objects.ts";
import { asInteger } from "../signature.ts";
import { SEQUENCE_METHODS } from "./list.ts";
import { boundMethod } from "./method.ts";

export class Range extends JinjaObject {
  readonly typeName = "range";

  constructor(
    readonly start: number,
    readonly stop: number,
    readonly step: number,
  ) {
    super();
    if (step === 0) throw new Failure("The step of a range or slice cannot be zero.");
  }

  override length(): number {
    return Math.max(0, Math.ceil((this.stop - this.start) / this.step));
  }
  at(index: number): number {
    return this.start + index * this.step;
  }
  /** Counts from the end when negative. */
  nth(index: number): number | undefined {
    const length = this.length();
    return index < -length || index >= length ? undefined : this.at(index < 0 ? index + length : index);
  }
  override iterate(): number[] {
    return Array.from({ length: this.length() }, (_, index) => this.at(index));
  }
  override attribute(name: string): Value | undefined {
    if (name === "start" || name === "stop" || name === "step") return this[name];
    return boundMethod(SEQUENCE_METHODS, this.iterate(), name);
  }
  override equals(other: Value): boolean {
    return other instanceof Range && equals(this.iterate(), other.iterate());
  }
  override repr(): string {
    return `range(${this.start}, ${this.stop}${this.step === 1 ? "" : `, ${this.step}`})`;
  }
  override toData(): Value {
    return this.iterate();
  }
}

/** The indices of `[start:stop:step]` in a sequence of `length` items. */
export function slicePositions(length: number, [start = null, stop = null, stride = null]: readonly Value[]): Range {
  const step = stride === null ? 1 : asInteger(stride, "a slice's step");
  const [lowest, highest] = step < 0 ? [-1, length - 1] : [0, length];
  const place = (bound: Value, usual: number) => {
    if (bound === null) return usual;
    const index = asInteger(bound, "a slice's bound");
    return Math.max(lowest, Math.min(highest, index < 0 ? index + length : index));
  };
  return new Range(place(start, step < 0 ? highest : lowest), place(stop, step < 0 ? lowest : highest), step);
}
