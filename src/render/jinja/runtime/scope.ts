// Variables while a template runs.
import type { Dict, Value } from "../../../value/value.ts";
import type { Site } from "../failure.ts";
import type { Run, Template } from "./frame.ts";
import type { Render } from "./render.ts";

/** One run of a file, which the files that it extends continue. */
export class FileRun {
  readonly top: Scope;
  readonly exported = new Set<string>();
  /** The versions of each block, the most derived first. */
  readonly blocks = new Map<string, Run[]>();
  /** Set from `extends` until the parent starts. */
  parent: { readonly template: Template; readonly site: Site } | undefined;

  constructor(
    readonly render: Render,
    /** The source's own variables, or those of whoever imported it with context. */
    readonly inherited: Dict | undefined,
  ) {
    this.top = new Scope(this, undefined, false);
  }

  addBlocks({ blocks }: Template): void {
    for (const [name, block] of blocks) this.blocks.set(name, [...(this.blocks.get(name) ?? []), block]);
  }
}

export class Scope {
  readonly variables = new Map<string, Value>();
  readonly render: Render;

  constructor(
    readonly file: FileRun,
    private readonly parent: Scope | undefined,
    readonly autoescape: boolean,
    /** Inside a block, the scope that it was used in. Its variables rank with the globals. */
    private readonly host?: Scope,
  ) {
    this.render = file.render;
  }

  child(autoescape = this.autoescape): Scope {
    return new Scope(this.file, this, autoescape, this.host);
  }

  forBlock(): Scope {
    return new Scope(this.file, undefined, false, this);
  }

  /** Makes `site` the running line, which a failure is reported at. */
  at(site: Site): Render {
    const { render } = this;
    render.site = site;
    render.scope = this;
    return render;
  }

  local(name: string): Value | undefined {
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) {
      const value = scope.variables.get(name);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  outer(name: string): Value | undefined {
    const { host } = this;
    const value = host ? host.local(name) : this.file.inherited?.get(name);
    if (value !== undefined) return value;
    return host ? host.outer(name) : this.render.global(name);
  }

  /** A copy of all that is visible here, but for the globals. */
  snapshot(): Dict {
    const visible: Dict = (this.parent ?? this.host)?.snapshot() ?? new Map(this.file.inherited);
    for (const [name, value] of this.variables) visible.set(name, value);
    return visible;
  }
}
