// Python's set. It keeps the order of insertion, where Python's order is arbitrary.
import { Failure } from "../../../value/failure.ts";
import { repr } from "../../../value/repr.ts";
import type { Dict, Value } from "../../../value/value.ts";
import { type ArithmeticOperator, JinjaObject } from "../objects.ts";
import { boundMethod, type Method, type Methods, methodOf } from "./method.ts";
import { contains, iterate, keyFor, listOf, tryIterate } from "./protocols.ts";

/** What sets share with the views of a dict's keys and items. */
export abstract class SetLike extends JinjaObject {
  abstract override iterate(): Iterable<Value>;
  abstract override length(): number;
  abstract override contains(item: Value): boolean;

  isWithin(other: SetLike): boolean {
    return listOf(this).every((item) => other.contains(item));
  }
  isApartFrom(other: Value): boolean {
    return !listOf(other).some((item) => this.contains(item));
  }
  override equals(other: Value): boolean {
    return other instanceof SetLike && this.length() === other.length() && this.isWithin(other);
  }
  override order(other: Value): number | undefined {
    if (!(other instanceof SetLike)) return undefined;
    return this.isWithin(other) || other.isWithin(this) ? this.length() - other.length() : Number.NaN;
  }
  override operate(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    const fits = this instanceof ValueSet ? other instanceof SetLike : tryIterate(other) !== undefined;
    if (operator !== "-" || !fits) return undefined;
    return reflected ? difference(setOf(other), setOf(this)) : difference(setOf(this), setOf(other));
  }
  override toData(): Value {
    return Array.from(this.iterate());
  }
}

export class ValueSet extends SetLike {
  readonly typeName = "set";
  private readonly members: Dict = new Map();

  constructor(items: Iterable<Value> = []) {
    super();
    for (const item of items) this.add(item);
  }

  /** Whether the item is new. */
  add(item: Value): boolean {
    const size = this.members.size;
    return this.members.set(keyFor(this.members, item), null).size > size;
  }
  delete(item: Value): boolean {
    return this.members.delete(keyFor(this.members, item));
  }
  replaceWith(items: readonly Value[]): null {
    this.members.clear();
    for (const item of items) this.add(item);
    return null;
  }
  iterate(): Iterable<Value> {
    return iterate(this.members);
  }
  length(): number {
    return this.members.size;
  }
  contains(item: Value): boolean {
    return contains(this.members, item);
  }
  override attribute(name: string): Value | undefined {
    return boundMethod(SET_METHODS, this, name);
  }
  override names(): string[] {
    return Object.keys(SET_METHODS);
  }
  override repr(): string {
    return this.members.size === 0 ? "set()" : `{${repr([...this.members.keys()]).slice(1, -1)}}`;
  }
}

type Combination = (a: ValueSet, b: ValueSet) => ValueSet;

const setOf = (value: Value): ValueSet => new ValueSet(iterate(value));
const union: Combination = (a, b) => new ValueSet([...a.iterate(), ...b.iterate()]);
const intersection: Combination = (a, b) => new ValueSet(listOf(a).filter((item) => b.contains(item)));
const difference: Combination = (a, b) => new ValueSet(listOf(a).filter((item) => !b.contains(item)));
const symmetricDifference: Combination = (a, b) => union(difference(a, b), difference(b, a));

const method = methodOf<ValueSet>();

const combined = (combine: Combination, self: ValueSet, others: readonly Value[]): ValueSet =>
  others.map(setOf).reduce(combine, setOf(self));

const combining = (combine: Combination): Method<ValueSet> =>
  method("*others", (self, others) => combined(combine, self, others));

const updating = (combine: Combination): Method<ValueSet> =>
  method("*others", (self, others) => self.replaceWith(listOf(combined(combine, self, others))));

const SET_METHODS: Methods<ValueSet> = {
  add: method("item", (self, item) => {
    self.add(item);
    return null;
  }),
  clear: method("", (self) => self.replaceWith([])),
  copy: method("", setOf),
  difference: combining(difference),
  difference_update: updating(difference),
  discard: method("item", (self, item) => {
    self.delete(item);
    return null;
  }),
  intersection: combining(intersection),
  intersection_update: updating(intersection),
  isdisjoint: method("other", (self, other) => self.isApartFrom(other)),
  issubset: method("other", (self, other) => self.isWithin(setOf(other))),
  issuperset: method("other", (self, other) => setOf(other).isWithin(self)),
  pop: method("", (self) => {
    const [first] = self.iterate();
    if (first === undefined) throw new Failure("Cannot pop from an empty set.");
    self.delete(first);
    return first;
  }),
  remove: method("item", (self, item) => {
    if (!self.delete(item)) throw new Failure("The item to remove is not in the set.");
    return null;
  }),
  symmetric_difference: combining(symmetricDifference),
  symmetric_difference_update: updating(symmetricDifference),
  union: combining(union),
  update: updating(union),
};
