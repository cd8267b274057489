// What compiling learns about a template and each of its scopes.
import type { Application } from "../syntax/tree.ts";
import type { Scope } from "./scope.ts";

/** A statement returns this when it leaves a loop's body early. */
export type Jump = "break" | "continue" | undefined;
export type Run = (scope: Scope) => Jump;

/** A statement that never leaves a loop. */
export const simple =
  (run: (scope: Scope) => unknown): Run =>
  (scope) => {
    run(scope);
    return undefined;
  };

export interface Template {
  body: Run;
  readonly blocks: Map<string, Run>;
  /** Jinja refuses an unknown filter or test before it runs anything, unless an `if` guards it. */
  readonly needs: { readonly kind: "filter" | "test"; readonly application: Application }[];
}

/** Names that a loop or macro provides only when its body, at any depth, reads them. */
const ON_DEMAND = new Set(["loop", "caller", "varargs", "kwargs"]);

type Use = "read" | "write";

/** The compile-time side of a `Scope`. */
export class Frame {
  /** Whether the code being compiled is a branch of an `if`. */
  guarded = false;
  private readonly firstUses = new Map<string, Use>();
  private firstDeepUses: Map<string, Use> | undefined;

  constructor(
    readonly template: Template,
    readonly role: "top" | "loop" | "function" | "inner",
    private readonly parent?: Frame,
  ) {}

  child(role: Frame["role"] = "inner"): Frame {
    return new Frame(this.template, role, this);
  }

  guard<T>(compile: () => T): T {
    const { guarded } = this;
    this.guarded = true;
    const result = compile();
    this.guarded = guarded;
    return result;
  }

  note(name: string, use: Use): void {
    if (!this.firstUses.has(name)) this.firstUses.set(name, this.guarded ? "read" : use);
    if (!ON_DEMAND.has(name)) return;
    for (let frame: Frame | undefined = this; frame; frame = frame.parent) {
      frame.firstDeepUses ??= new Map();
      if (!frame.firstDeepUses.has(name)) frame.firstDeepUses.set(name, use);
    }
  }

  demands(name: string): boolean {
    return this.firstDeepUses?.get(name) === "read";
  }

  /** As in Python, a scope that begins by assigning a name hides the global one, even before the assignment runs. */
  hidesGlobal(name: string): boolean {
    let outermost: Use | undefined;
    for (let frame: Frame | undefined = this; frame; frame = frame.parent) {
      outermost = frame.firstUses.get(name) ?? outermost;
    }
    return outermost === "write";
  }

  get insideLoop(): boolean {
    return this.role === "loop" || (this.role === "inner" && this.parent?.insideLoop === true);
  }
}
