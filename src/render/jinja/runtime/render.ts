// One render: its output, its tables, and the place that it has reached.
import { limits } from "../../../config/limits.ts";
import { explain, Failure, type Place, placeText } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { suggestion } from "../../../value/suggest.ts";
import type { Dict, Value } from "../../../value/value.ts";
import { checkTime, withinBudget } from "../budget.ts";
import { BUILTIN } from "../builtins/tables.ts";
import type { Callable, CallContext, JinjaEnvironment, JinjaSource, Rendered, Table } from "../environment.ts";
import { JinjaFailure, placeOf, type Site, type Step } from "../failure.ts";
import { Undefined } from "../objects.ts";
import { Files } from "./files.ts";
import { Output } from "./output.ts";
import type { Scope } from "./scope.ts";

/** Fails with a `JinjaFailure`, which names the place. */
export function renderJinja(source: JinjaSource, environment: JinjaEnvironment = {}): Rendered {
  return withinBudget(() => {
    const render = new Render(source, environment);
    try {
      render.files.run(source, source.variables);
    } catch (error) {
      throw render.placed(error);
    }
    return render.output.rendered();
  });
}

const namesIn = (...tables: (Table<unknown> | undefined)[]): string[] =>
  tables.flatMap((table) => Array.from(table?.keys() ?? [], str));

export class Render implements CallContext {
  output = new Output();
  /** The output that was last turned into a value. Printing that value keeps its lines' sources. */
  lastCapture: Output | undefined;
  site: Site;
  scope: Scope | undefined;
  readonly files: Files;
  private readonly steps: Step[] = [];
  private readonly found = { filter: new Map<string, Callable>(), test: new Map<string, Callable>() };

  constructor(
    source: JinjaSource,
    readonly environment: JinjaEnvironment,
  ) {
    this.site = { source, line: 1 };
    this.files = new Files(this);
  }

  get autoescape(): boolean {
    return this.scope?.autoescape === true;
  }

  get place(): Place {
    return placeOf(this.site);
  }

  filter(name: string): Callable {
    return this.found.filter.get(name) ?? this.find("filter", name, this.environment.filters);
  }

  test(name: string): Callable {
    return this.found.test.get(name) ?? this.find("test", name, this.environment.tests);
  }

  private find(kind: "filter" | "test", name: string, supplied: Table<Callable> | undefined): Callable {
    const known = supplied?.get(name) ?? BUILTIN[kind].get(name);
    if (!known) {
      throw new Failure(`There is no ${kind} named '${name}'.${suggestion(name, namesIn(BUILTIN[kind], supplied))}`);
    }
    const callable = (kind === "filter" && this.environment.guard?.watch(name, known)) || known;
    this.found[kind].set(name, callable);
    return callable;
  }

  global(name: string): Value | undefined {
    const value = this.environment.globals?.get(name);
    return value === undefined ? BUILTIN.global.get(name) : value;
  }

  globalNames(): string[] {
    return namesIn(BUILTIN.global, this.environment.globals);
  }

  variables(): Dict {
    const globals = this.globalNames().map((name) => [name, this.global(name) ?? null] as const);
    return new Map([...globals, ...(this.scope?.file.top.snapshot() ?? [])]);
  }

  missing(reason: () => string): Undefined {
    const { site } = this;
    const origin = () => (site === this.site ? "" : ` The value comes from ${placeText(placeOf(site))}.`);
    return new Undefined(() => reason() + origin(), !this.environment.allowUndefined);
  }

  /** Runs a macro, a block or another file. A failure leaves the steps as they are, for `placed` to show. */
  descend<T>(what: string, run: () => T): T {
    const { site, scope } = this;
    if (this.steps.push({ what, site }) > limits.templateDepthMax) {
      const limit = `the limit of ${limits.templateDepthMax} levels`;
      throw new Failure(`Macros, includes or imports are nested past ${limit}. Look for endless recursion.`);
    }
    checkTime();
    const result = run();
    this.steps.pop();
    this.site = site;
    this.scope = scope;
    return result;
  }

  /** What `run` writes, kept out of the output. */
  capture(run: () => void): Output {
    const outer = this.output;
    const inner = new Output();
    this.output = inner;
    run();
    this.output = outer;
    this.lastCapture = inner;
    this.environment.guard?.captured(inner.text, inner.guarded);
    return inner;
  }

  placed(error: unknown): JinjaFailure {
    if (error instanceof JinjaFailure) {
      // It is a syntax error in the file being entered, or it comes from a render that a function started.
      const entering = this.scope === undefined || this.steps.at(-1)?.site === this.site;
      const steps = [...this.steps, ...(entering ? [] : [{ what: "rendered", site: this.site }]), ...error.steps];
      return new JinjaFailure(error.problem, error.site, steps, { cause: error.cause });
    }
    const exhausted = error instanceof RangeError && /call stack|out of memory/i.test(error.message);
    const problem = exhausted ? "A value or expression is too deep or too large, or contains itself." : explain(error);
    return new JinjaFailure(problem, this.site, this.steps, { cause: error });
  }
}
