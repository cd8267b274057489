// Builds values from the parser's events, by the rules of Salt's loader.
import {
  type AliasEvent,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from "js-yaml";
import { limits } from "../../config/limits.ts";
import { DEPTH_MAX } from "../../value/codec.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, keyIn, type Value } from "../../value/value.ts";
import { plainValue } from "./plain.ts";
import type { YamlLines, YamlSource } from "./source.ts";
import { expandTag, TAG_READERS } from "./tags.ts";

type NodeEvent = ScalarEvent | SequenceEvent | MappingEvent;

interface Anchor {
  readonly offset: number;
  /** Undefined while the anchored value is still being read. */
  value?: Value;
  /** What one more use of it adds to the document's weight, and to the depth where it is used. */
  weight: number;
  height: number;
}

/** A `<<` entry. */
interface Merge {
  readonly offset: number;
  readonly value: Value;
}

/** The parser's mark for a part that is not there. */
const ABSENT = -1;

/** What a value weighs apart from its text: roughly its bytes in memory once aliases are written out. */
const VALUE_WEIGHT = 16;

export interface BuildOptions {
  readonly lines: YamlLines | undefined;
  newDict(): Dict;
}

export const buildDocument = (events: readonly Event[], source: YamlSource, options: BuildOptions): Value =>
  new Builder(events, source, options).document();

class Builder {
  private next = 0;
  /** Where the latest value that has any text starts. */
  private offset = 0;
  private weight = 0;
  private aliasWeight = 0;
  private deepest = 0;
  private readonly anchors = new Map<string, Anchor>();
  /** The key offsets of anchored and merged mappings, which keep their lines wherever they are merged. */
  private readonly mergeable = new Map<Dict, readonly number[]>();
  private mergeableNesting = 0;

  constructor(
    private readonly events: readonly Event[],
    private readonly source: YamlSource,
    private readonly options: BuildOptions,
  ) {}

  document(): Value {
    if (this.events.length === 0) return null;
    this.next++;
    const value = this.value(0);
    if (this.next + 1 === this.events.length) return value;
    const marker = Math.max(0, this.source.text.slice(this.offset).search(/(?<=\n)(?:---|\.\.\.)(?!\S)/));
    throw this.source.failure(this.offset + marker, "A second YAML document starts here, and only one is allowed.");
  }

  /** Moves `offset` to the next value, or passes the end of the open container and returns false. */
  private hasEntry(): boolean {
    const event = this.events[this.next];
    if (event === undefined || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) {
      this.next++;
      return false;
    }
    if (event.type === EVENT_ID.ALIAS) this.offset = event.anchorStart;
    else if (event.type !== EVENT_ID.SCALAR) this.offset = event.start;
    // A block of text is placed at its header, on the line before.
    else if (event.style >= SCALAR_STYLE.LITERAL_BLOCK) this.offset = event.valueStart - 1;
    else this.offset = Math.max(this.offset, event.valueStart, event.anchorStart, event.tagStart);
    return true;
  }

  private value(depth: number, isKey = false): Value {
    this.hasEntry();
    const event = this.events[this.next++] as NodeEvent | AliasEvent;
    if (event.type === EVENT_ID.ALIAS) return this.alias(event, depth);
    return event.anchorStart === ABSENT ? this.node(event, depth, isKey) : this.anchored(event, depth, isKey);
  }

  private anchored(event: NodeEvent, depth: number, isKey: boolean): Value {
    const name = this.source.text.slice(event.anchorStart, event.anchorEnd);
    const earlier = this.anchors.get(name);
    if (earlier) throw this.source.failure(event.anchorStart, `The anchor &${name} is defined twice.`, earlier.offset);
    const anchor: Anchor = { offset: event.anchorStart, weight: 0, height: 0 };
    this.anchors.set(name, anchor);
    const { weight, deepest } = this;
    this.deepest = depth;
    this.mergeableNesting++;
    anchor.value = this.node(event, depth, isKey);
    this.mergeableNesting--;
    anchor.weight = this.weight - weight;
    anchor.height = this.deepest - depth;
    this.deepest = Math.max(deepest, this.deepest);
    return anchor.value;
  }

  /** An alias is the same object again, so it costs nothing here; whoever copies or prints the result pays. */
  private alias(event: AliasEvent, depth: number): Value {
    const name = this.source.text.slice(event.anchorStart, event.anchorEnd);
    const anchor = this.anchors.get(name);
    if (!anchor) throw this.failure(`No anchor &${name} comes before *${name}. Text that starts with * needs quotes.`);
    if (anchor.value === undefined) throw this.failure(`The alias *${name} is inside the value that it stands for.`);
    this.weight += anchor.weight;
    this.aliasWeight += anchor.weight;
    if (this.aliasWeight > limits.yamlAliasBytesMax) {
      throw this.failure(`At *${name}, aliases expand to more than the limit of ${limits.yamlAliasBytesMax} bytes.`);
    }
    this.deepest = Math.max(this.deepest, depth + anchor.height);
    if (this.deepest > DEPTH_MAX) throw this.failure(`With *${name}, the data nests deeper than ${DEPTH_MAX} levels.`);
    return anchor.value;
  }

  private node(event: NodeEvent, depth: number, isKey: boolean): Value {
    this.weight += VALUE_WEIGHT;
    if (depth > this.deepest) this.deepest = depth;
    if (event.tagStart !== ABSENT) return this.tagged(event, depth, isKey);
    if (event.type !== EVENT_ID.SCALAR) return this.container(event, depth);
    const text = this.text(event);
    return event.style === SCALAR_STYLE.PLAIN ? this.plain(text, isKey) : text;
  }

  private container(event: SequenceEvent | MappingEvent, depth: number): Value {
    return event.type === EVENT_ID.SEQUENCE ? this.list(depth + 1) : this.mapping(depth + 1);
  }

  private text(event: ScalarEvent): string {
    const text = getScalarValue(this.source.text, event);
    this.weight += text.length;
    if (event.style === SCALAR_STYLE.DOUBLE_QUOTED && !event.fast && !text.isWellFormed()) {
      throw this.failure("An escape here is half of a surrogate pair, which is no character.");
    }
    return text;
  }

  private plain(text: string, isKey: boolean): Value {
    const value = plainValue(text);
    if (value === undefined)
      throw this.failure("This looks like a number but cannot be read as one. Put it in quotes.");
    if (!isKey && (text === "=" || text === "<<")) throw this.failure(`A lone ${text} needs quotes.`);
    return value;
  }

  private tagged(event: NodeEvent, depth: number, isKey: boolean): Value {
    const written = this.source.text.slice(event.tagStart, event.tagEnd);
    const [first] = this.events;
    const read = TAG_READERS.get(expandTag(written, first?.type === EVENT_ID.DOCUMENT ? first.directives : []));
    if (!read && written !== "!") {
      const problem = `The tag ${written} is refused: YAML holds plain data only. Text that starts with ! needs quotes.`;
      throw this.source.failure(event.tagStart, problem);
    }
    const content = event.type === EVENT_ID.SCALAR ? this.text(event) : this.container(event, depth);
    // A bare `!` asks for the type that the text would have without quotes.
    const hasText = event.type === EVENT_ID.SCALAR && event.valueStart !== ABSENT;
    if (!read) return hasText ? this.plain(str(content), isKey) : content;
    const value = read(content);
    if (value === undefined) throw this.source.failure(event.tagStart, `This value does not fit its tag ${written}.`);
    return value;
  }

  private list(depth: number): Value[] {
    const items: Value[] = [];
    const offsets: number[] = [];
    while (this.hasEntry()) {
      if (this.options.lines) offsets.push(this.offset);
      items.push(this.value(depth));
    }
    this.options.lines?.record(items, this.source, offsets);
    return items;
  }

  private mapping(depth: number): Dict {
    let entries = this.options.newDict();
    let offsets: number[] = [];
    let merges: Merge[] | undefined;
    while (this.hasEntry()) {
      const { offset } = this;
      if (this.atMergeKey()) {
        merges ??= [];
        merges.push({ offset, value: this.mergeValue(depth) });
        continue;
      }
      const key = this.value(depth, true);
      this.checkKey(key, offset, entries, offsets);
      offsets.push(offset);
      entries.set(key, this.value(depth));
    }
    if (merges) [entries, offsets] = this.merged(merges, entries, offsets);
    if (this.mergeableNesting > 0) this.mergeable.set(entries, offsets);
    this.options.lines?.record(entries, this.source, offsets, [...entries.keys()]);
    return entries;
  }

  private checkKey(key: Value, offset: number, entries: Dict, offsets: readonly number[]): void {
    if (isDict(key) || Array.isArray(key)) {
      const hint = isDict(key) ? " If this is {{ ... }}, it was not rendered as a template." : "";
      throw this.source.failure(offset, `A ${isDict(key) ? "mapping" : "list"} cannot be a key.${hint}`);
    }
    const known = keyIn(entries, key);
    if (!entries.has(known)) return;
    const earlier = offsets[[...entries.keys()].indexOf(known)];
    throw this.source.failure(offset, `The key '${str(key)}' appears twice in one mapping (conflicting ID).`, earlier);
  }

  private atMergeKey(): boolean {
    const event = this.events[this.next];
    if (event?.type !== EVENT_ID.SCALAR) return false;
    const { text } = this.source;
    if (event.tagStart !== ABSENT) return text.slice(event.tagStart, event.tagEnd) === "!!merge";
    const { style, valueStart, valueEnd } = event;
    return valueEnd - valueStart === 2 && style === SCALAR_STYLE.PLAIN && text.startsWith("<<", valueStart);
  }

  private mergeValue(depth: number): Value {
    this.next++;
    this.mergeableNesting++;
    const value = this.value(depth);
    this.mergeableNesting--;
    return value;
  }

  /** Merged keys come first, a list's last mapping foremost. Own keys win, but merged ones may not collide. */
  private merged(merges: readonly Merge[], own: Dict, ownOffsets: readonly number[]): [Dict, number[]] {
    const entries = this.options.newDict();
    const offsets: number[] = [];
    for (const { offset, value } of merges) {
      for (const part of Array.isArray(value) ? value.toReversed() : [value]) {
        if (!isDict(part)) throw this.source.failure(offset, "Only a mapping or a list of mappings can follow <<.");
        for (const [index, [key, item]] of [...part].entries()) {
          if (own.has(keyIn(own, key))) continue;
          const keyOffset = this.mergeable.get(part)?.[index] ?? offset;
          this.checkKey(key, keyOffset, entries, offsets);
          offsets.push(keyOffset);
          entries.set(key, item);
        }
      }
    }
    for (const [key, item] of own) entries.set(key, item);
    return [entries, offsets.concat(ownOffsets)];
  }

  private failure(problem: string): Error {
    return this.source.failure(this.offset, problem);
  }
}
