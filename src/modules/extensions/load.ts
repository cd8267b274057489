// Loads one extension file. Whatever is wrong with it becomes a `Failure` that names the file and the line.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { FunctionDefinition } from "../../declare/function.ts";
import type { StateDefinition } from "../../declare/state.ts";
import { requireOutside } from "../../host/outside-code.ts";
import { ensurePrivateFolder } from "../../host/private-files.ts";
import { Failure, messageOf, type Place, placeText } from "../../value/failure.ts";
import { api, declared } from "./api.ts";
import { API_FILE } from "./folder.ts";

export class Extension {
  private readonly exports: ReadonlyMap<string, unknown> = new Map();
  /** Why it did not load. */
  readonly failure: Failure | undefined;

  /** `file` is its path on the file server. */
  constructor(
    private readonly copy: string,
    readonly file: string,
  ) {
    try {
      ensurePrivateFolder(dirname(copy));
      Object.assign(requireOutside(join(copy, API_FILE)), api);
      this.exports = new Map(Object.entries(requireOutside(join(copy, file))));
    } catch (error) {
      const cause = this.failureFrom(error);
      const isItsOwn = cause.message.startsWith(`${file}:`);
      this.failure = isItsOwn ? cause : new Failure(`${file} did not load: ${cause.message}`);
    }
  }

  names(table: keyof typeof declared): string[] {
    return [...this.exports].filter(([, exported]) => declared[table].has(exported)).map(([name]) => name);
  }

  /** Undefined if it has no such export. */
  functionNamed(name: string): FunctionDefinition | Failure | undefined {
    const found = declared.functions.get(this.exports.get(name));
    if (!found) return this.objection(name, "defineFunction");
    return { ...found, call: (...call) => this.guarded(name, () => found.call(...call)) };
  }

  stateNamed(name: string): StateDefinition | Failure | undefined {
    const found = declared.states.get(this.exports.get(name));
    if (!found) return this.objection(name, "defineState");
    return { ...found, prepare: (...call) => this.guarded(name, () => found.prepare(...call)) };
  }

  /** Why `name` cannot be called, unless the file is sound and simply lacks it. */
  objection(name: string, maker: string): Failure | undefined {
    if (this.failure) return this.failure;
    const wrong = [name, "default"].find((each) => this.exports.has(each));
    if (wrong === undefined) return undefined;
    const fault = wrong === name ? `'${name}' is not made by ${maker}` : "A default export cannot be called";
    return new Failure(
      `${placeText(this.placeOfExport(wrong))}: ${fault}. Write: export const ${name} = ${maker}({…})`,
    );
  }

  private guarded<T>(name: string, action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw error instanceof Failure ? error : this.failureFrom(error, name);
    }
  }

  private failureFrom(thrown: unknown, exportName?: string): Failure {
    // Several syntax errors arrive as one.
    const error: unknown = thrown instanceof AggregateError ? (thrown.errors[0] ?? thrown) : thrown;
    const message = messageOf(error).replaceAll(`${this.copy}/`, "").replace(API_FILE, "saltbox");
    // An import that fails has no place, but its message quotes the name.
    const quoted = /'([^']+)'/.exec(message)?.[1];
    const place =
      this.placeIn(error) ??
      (exportName ? this.placeOfExport(exportName) : this.placeOf((line) => !!quoted && line.includes(quoted)));
    return new Failure(`${placeText(place)}: ${message}`, { cause: error });
  }

  /** A syntax error has a position, and an error of running code a stack. */
  private placeIn(error: unknown): Place | undefined {
    const { position, stack = "" }: { position?: Place | null; stack?: string } = Object(error);
    const trace = position ? placeText(position) : String(stack);
    const [, file, line] = /^([^:\n]+):(\d+)/.exec(trace.split(`${this.copy}/`).find(isPlaced) ?? "") ?? [];
    return file === undefined ? undefined : { file, line: Number(line) };
  }

  private placeOfExport(name: string): Place {
    return this.placeOf((line) => line.startsWith("export") && line.split(/\W+/).includes(name));
  }

  private placeOf(fits: (line: string) => boolean): Place {
    const index = readFileSync(join(this.copy, this.file), "utf8").split("\n").findIndex(fits);
    return { file: this.file, line: index < 0 ? undefined : index + 1 };
  }
}

const isPlaced = (text: string): boolean => /^_\w+\/[^:\n]+:\d/.test(text);

const loaded = new Map<string, Extension>();

export const loadExtension = (copy: string, file: string): Extension =>
  loaded.getOrInsertComputed(join(copy, file), () => new Extension(copy, file));
