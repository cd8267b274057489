// Reads one rendered SLS into declarations, and says where its shape is wrong.
import type { Place } from "../../value/failure.ts";
import { repr, str } from "../../value/repr.ts";
import { type Dict, equals, isDict, itemsOf, typeName, type Value } from "../../value/value.ts";
import { ALL_REQUISITES, referenceOf } from "../keywords.ts";
import type { Locate, Origin, Problems } from "../problems.ts";
import type { Argument, Block, Declaration } from "./high.ts";

export interface Rendered {
  readonly value: Value;
  placeOf(container: Dict | Value[], key: Value): Place | undefined;
}

export interface Document {
  readonly blocks: Block[];
  readonly extensions: Block[];
  readonly exclusions: Value[];
  readonly includes: Argument[];
}

/** Salt refuses these unless they are well-formed lists. For the other requisites, None is an empty list. */
const STRICT_REQUISITES: ReadonlySet<Value> = new Set(["require", "watch", "prereq", "onchanges"]);

export class DocumentReader {
  constructor(
    private readonly rendered: Rendered,
    private readonly origin: Origin,
    private readonly locateFile: Locate,
    private readonly problems: Problems,
  ) {}

  read(): Document {
    const document: Document = { blocks: [], extensions: [], exclusions: [], includes: [] };
    const root = this.rendered.value ?? new Map();
    if (!isDict(root)) {
      this.error(`Expected a mapping from state IDs to states, but got a ${typeName(root)}.`, this.locateFile);
      return document;
    }
    for (const [key, value] of root) {
      const locate = this.at(root, key);
      if (key === "include") document.includes.push(...this.entries(key, value, locate));
      else if (key === "exclude" || key === "__exclude__") {
        document.exclusions.push(...this.entries(key, value, locate).map((entry) => entry.value));
      } else if (key === "extend" || key === "__extend__") {
        const groups = key === "extend" ? [value] : (itemsOf(value) ?? [value]);
        for (const group of groups) this.readExtensions(group, locate, document.extensions);
      } else if (!str(key).startsWith("__")) {
        const block = this.block(key, value, locate, "declares");
        if (block) document.blocks.push(block);
      }
    }
    return document;
  }

  private entries(key: string, list: Value, locate: Locate): Argument[] {
    if (Array.isArray(list)) return list.map((value, index) => ({ value, locate: this.at(list, index) }));
    this.error(`'${key}' must be a list, with '- ' before each entry.`, locate);
    return [];
  }

  private readExtensions(group: Value, locate: Locate, extensions: Block[]): void {
    if (!isDict(group)) {
      this.error("'extend' must be a mapping from state IDs to states.", locate);
      return;
    }
    for (const [id, body] of group) {
      const block = this.block(id, body, this.at(group, id), "extends");
      if (block) extensions.push(block);
    }
  }

  private block(id: Value, given: Value, locate: Locate, role: "declares" | "extends"): Block | undefined {
    if (typeof id !== "string") return this.error(`The ID ${repr(id)} is a ${typeName(id)}. Put it in quotes.`, locate);
    const body = typeof given === "string" && given.includes(".") ? new Map<Value, Value>([[given, []]]) : given;
    if (!isDict(body)) {
      return this.error(`The ID '${id}' must hold a state such as 'test.nop', not a ${typeName(body)}.`, locate);
    }
    const block: Block = { id, origin: this.originOf(body), locate, declarations: new Map() };
    for (const key of modulesInRunOrder(body)) {
      const declaration = this.declaration(
        block,
        str(key),
        body.get(key),
        body === given ? this.at(body, key) : locate,
      );
      // A file that holds data and not states would otherwise give an error for each of its lines.
      if (!declaration) break;
      const { module, fun } = declaration;
      if (block.declarations.has(module)) {
        this.error(`The ID '${id}' has two '${module}' states. Give each its own ID.`, declaration.locate);
      } else if (fun === undefined && role === "declares") {
        const message = `'${module}' under the ID '${id}' names no function. Check its spelling and indentation.`;
        // Salt passes over these two, which are requisites that lack their indentation.
        if (module !== "require" && module !== "watch") this.error(message, declaration.locate);
        else this.problems.warning("structure", message, declaration.locate, this.origin);
      } else block.declarations.set(module, declaration);
    }
    return block;
  }

  /** The output of `state.show_sls` carries its origins with it. */
  private originOf(body: Dict): Origin {
    const [sls, saltenv] = [body.get("__sls__"), body.get("__env__")];
    if (typeof sls !== "string") return this.origin;
    return { ...this.origin, sls, saltenv: typeof saltenv === "string" ? saltenv : this.origin.saltenv };
  }

  private declaration(block: Block, key: string, list: Value | undefined, locate: Locate): Declaration | undefined {
    const { id, origin } = block;
    if (!Array.isArray(list)) {
      const remedy = list === null ? "With no arguments, leave out the colon." : "Put '- ' before each argument.";
      return this.error(`'${key}' under the ID '${id}' must hold a list. ${remedy}`, locate);
    }
    const [module = key, dottedFun] = key.split(".");
    const items = dottedFun === undefined ? [...list] : [...list, dottedFun];
    const funs = items.filter((item) => typeof item === "string");
    if (funs.length > 1 || funs.some((fun) => fun.trim().includes(" "))) {
      const named = funs.map((fun) => `'${fun}'`).join(", ");
      const message = `The state '${id}' needs exactly one function, but has ${named}. Does an argument lack its ': '?`;
      return this.error(message, locate);
    }
    const args = new Map<Value, Argument>();
    for (const [index, item] of list.entries()) {
      if (!isDict(item)) continue;
      for (const [name, value] of item) {
        const locateArgument = item.size === 1 ? this.at(list, index) : this.at(item, name);
        if (!equals(args.get(name)?.value ?? value, value)) {
          const message = `The state '${id}' has '${str(name)}' twice. Only the last counts.`;
          this.problems.warning("argument", message, locateArgument, origin);
        }
        const complaint = complaintAbout(name, value, item);
        if (complaint) this.error(`In the state '${id}', '${str(name)}' ${complaint}`, locateArgument);
        else args.set(name, { value, locate: locateArgument });
      }
    }
    return { id, module, origin, locate, items, fun: funs[0], args };
  }

  private at(container: Dict | Value[], key: Value): Locate {
    return () => this.rendered.placeOf(container, key) ?? this.locateFile();
  }

  private error(message: string, locate: Locate): undefined {
    this.problems.error("structure", message, locate, this.origin);
  }
}

/** Salt runs the modules that are written without a dot before the others. */
function modulesInRunOrder(body: Dict): Value[] {
  const keys = [...body.keys()].filter((key) => !str(key).startsWith("_"));
  return keys.sort((a, b) => Number(str(a).includes(".")) - Number(str(b).includes(".")));
}

function complaintAbout(name: Value, value: Value, item: Dict): string | undefined {
  if (name === "names") {
    const isSound = Array.isArray(value) && value.every((entry) => !isDict(entry) || hasArgumentList(entry));
    return isSound ? undefined : "must be a list of names, each alone or with a list of arguments.";
  }
  if (!ALL_REQUISITES.has(name)) return undefined;
  const isStrict = STRICT_REQUISITES.has(name);
  if (!Array.isArray(value)) {
    return !isStrict && (value === null || isDict(value)) ? undefined : "must be a list, with '- ' before each entry.";
  }
  if (isStrict && item.size > 1) return "shares its '- ' with another argument.";
  for (const entry of value) {
    const reference = referenceOf(entry);
    if (!reference) return `has the entry ${repr(entry)}. Write 'ID' or 'module: ID'.`;
    const module = isDict(entry) ? str(entry.keys().next().value ?? "") : "";
    if (module.includes(".") && (isStrict || str(name).endsWith("_in"))) {
      return `names '${module}'. Leave out the function: '${reference.module}: ${reference.target}'.`;
    }
  }
  return undefined;
}

function hasArgumentList(entry: Dict): boolean {
  const args = entry.values().next().value;
  return Array.isArray(args) && args.every(isDict);
}
