// Changes a running daemon's settings, all or none. Its one `config` object is updated in place, so a part that reads a
// setting when it needs it has nothing more to do. A part that builds something from one follows the reloads.
import type { ArgTable } from "../value/arg.ts";
import { encode } from "../value/codec.ts";
import { str } from "../value/repr.ts";
import type { Dict } from "../value/value.ts";
import { type Configured, configure } from "./configure.ts";

export interface Change<Config> {
  readonly before: Config;
  readonly next: Config;
  /** The keys whose values differ, with those that only templates and modules read. */
  readonly changed: ReadonlySet<string>;
}

/** Does all that can fail, and changes nothing. What it returns is called once `config` holds the new settings. */
type Preparer<Config> = (change: Change<Config>) => () => void;

export interface Reloads<Config> {
  /** For a part that can refuse a reload, or that reads files besides the configuration. It hears of every reload. */
  prepare(preparer: Preparer<Config>): void;
  /** `apply` must not fail. It is called when one of `keys` has changed. */
  follow(keys: readonly (keyof Config & string)[] | "any", apply: (change: Change<Config>) => void): void;
}

export interface PlannedReload<Config> extends Change<Config> {
  /** The settings that the files change, but that a running daemon cannot. */
  readonly kept: readonly string[];
  commit(): void;
}

export class Reloader<Config extends Configured> implements Reloads<Config> {
  private readonly preparers: Preparer<Config>[] = [];

  constructor(private readonly config: Config) {}

  prepare(preparer: Preparer<Config>): void {
    this.preparers.push(preparer);
  }

  follow(keys: readonly string[] | "any", apply: (change: Change<Config>) => void): void {
    this.prepare((change) => () => {
      if (keys === "any" ? change.changed.size > 0 : keys.some((key) => change.changed.has(key))) apply(change);
    });
  }

  /** `keys` declare `Config`. It throws if a part refuses. */
  plan(keys: ArgTable, given: Dict): PlannedReload<Config> {
    const { RELOADED }: typeof import("./reloadable.ts") = require("./reloadable.ts");
    const before = { ...this.config };
    const differsIn = (other: Configured) => (key: string) =>
      !Bun.deepEquals(Reflect.get(before, key), Reflect.get(other, key));
    const fixed = Object.keys(keys).filter((key) => !RELOADED.has(key));
    const kept = fixed.filter(differsIn(configure(keys, given)));
    const secret = (key: string) => [Reflect.get(before, key)].find((value) => typeof value === "string") ?? null;
    const options = new Map([...given, ...fixed.map((key) => [key, before.options.get(key) ?? secret(key)] as const)]);
    const next = configure(keys, options) as Config;
    // Secrets are not among the options, and order counts only there.
    const changed = new Set([...Object.keys(keys).filter(differsIn(next)), ...differing(before.options, next.options)]);
    const change = { before, next, changed };
    const commits = this.preparers.map((prepare) => prepare(change));
    const commit = () => {
      Object.assign(this.config, next);
      for (const apply of commits) apply();
    };
    return { ...change, kept, commit };
  }
}

function differing(one: Dict, other: Dict): string[] {
  const keys = [...new Set([...one.keys(), ...other.keys()])];
  return keys.filter((key) => Buffer.compare(encode(one.get(key) ?? null), encode(other.get(key) ?? null))).map(str);
}
