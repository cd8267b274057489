// All that an extension can import from "saltbox". `saltbox types` prints this file. Releases only add to it.
declare module "saltbox" {
  /** What an extension is given. It is a copy, so changing it changes nothing else. */
  export type Value = null | boolean | number | bigint | string | Uint8Array | Value[] | Dict;
  /** Keeps the order and the types of its keys, as an object would not. */
  export type Dict = Map<Value, Value>;

  /** What an extension may give: a `Value`, in which a plain object stands for a mapping and undefined for None. */
  export type Data = undefined | Value | readonly Data[] | Mapping;
  export type Mapping = ReadonlyMap<Data, Data> | { readonly [key: string]: Data };

  /** One argument. It is required unless it has a default or is optional. */
  export interface Arg<T> {
    default(value: Value): Arg<T>;
    optional(): Arg<T | undefined>;
  }

  export const arg: {
    string(doc: string): Arg<string>;
    /** A lone value counts as a list of one, here and in `list`. */
    strings(doc: string): Arg<string[]>;
    absolutePath(doc: string): Arg<string>;
    oneOf<const Choice extends string>(doc: string, choices: readonly Choice[]): Arg<Choice>;
    boolean(doc: string): Arg<boolean>;
    integer(doc: string, min?: number, max?: number): Arg<number>;
    /** From `min` up, which is 0 by default. */
    number(doc: string, min?: number): Arg<number>;
    list(doc: string): Arg<Value[]>;
    dict(doc: string): Arg<Dict>;
    value(doc: string): Arg<Value>;
    /** The remaining positional arguments. */
    rest(doc: string): Arg<Value[]>;
    /** The keyword arguments that are not declared. */
    extra(doc: string): Arg<Dict>;
  };

  /** In the order in which callers pass them by position. */
  export type ArgTable = Readonly<Record<string, Arg<unknown>>>;
  export type ArgValues<Table extends ArgTable> = {
    readonly [Name in keyof Table]: Table[Name] extends Arg<infer T> ? T : never;
  };

  export interface Context {
    readonly grains: Dict;
    pillar(): Dict;
    /** Calls any execution function, as `salt[name]` does in a template. */
    call(name: string, positional?: readonly Data[], keywords?: Mapping): Value;
    log(level: "debug" | "info" | "warning" | "error", message: string): void;
  }

  export interface StateContext extends Context {
    readonly id: string;
    readonly saltenv: string;
    /** Whether a `watch` or `listen` saw changes. Only a state that is declared `reacts` is ever triggered. */
    readonly triggered: boolean;
  }

  /** Export it by the name that it is to be called by. */
  export type Definition = { readonly [Symbol.toStringTag]: "Definition" };
  export type Plan = { readonly [Symbol.toStringTag]: "Plan" };

  /** For `_modules/`, `_grains/` and `_runners/`. */
  export function defineFunction<const Table extends ArgTable>(declaration: {
    readonly doc: string;
    /** The arguments of one typical call, as typed after the function's name. */
    readonly example?: string;
    readonly args: Table;
    /** Synchronous. */
    run(args: ArgValues<Table>, context: Context): Data;
  }): Definition;

  export function defineState<const Table extends ArgTable, Found>(declaration: {
    readonly doc: string;
    /** `name` is the state's ID unless the SLS gives one. */
    readonly args: Table;
    /** After a `watch` or `listen` saw changes, the state is observed and planned with `context.triggered`. */
    readonly reacts?: boolean;
    /** Synchronous. It also runs in a dry run, so it must change nothing. */
    observe(args: ArgValues<Table>, context: StateContext): Found;
    /** Decides, and changes nothing. */
    plan(args: ArgValues<Table>, found: Found): Plan;
  }): Definition;

  export function unchanged(comment: string): Plan;
  /** Fails the state. */
  export function refuse(comment: string): Plan;
  /** A real run applies the steps in order, up to the first that fails. A dry run applies none. */
  export function change(steps: readonly Step[], changes: Mapping, comments: { pending: string; done: string }): Plan;

  export type Step =
    /** Atomic. An existing file keeps its owner, and its mode unless one is given. */
    | { readonly op: "write"; readonly path: string; readonly content: string | Uint8Array; readonly mode?: number }
    | { readonly op: "mkdir"; readonly path: string; readonly mode?: number }
    /** Removes a file, a link, or a folder with all that is in it. */
    | { readonly op: "remove"; readonly path: string }
    /** Runs a program with no shell, and fails if it does. */
    | ({ readonly op: "tool"; readonly argv: readonly string[] } & ToolOptions)
    /** Calls an execution function, which may be an extension's. */
    | { readonly op: "call"; readonly name: string; readonly keywords: Mapping };

  export interface ToolOptions {
    readonly stdin?: string | Uint8Array;
    readonly env?: Readonly<Record<string, string>>;
    readonly cwd?: string;
    readonly runas?: string;
    readonly timeoutMs?: number;
  }

  /** Runs a program with no shell, in the C locale. Its status is for the caller to judge. */
  export function query(
    argv: readonly string[],
    options?: ToolOptions,
  ): { readonly retcode: number; readonly stdout: string; readonly stderr: string };

  /** Fails the call or the state with this message alone. Any other error is shown with its file and line. */
  export class Failure extends Error {}
  /** Something that an earlier state could provide is not there. A dry run then reports the state as pending. */
  export class Missing extends Failure {}
}
