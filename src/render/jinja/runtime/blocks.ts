// Inheritance: extends, block, super and self.
import { Failure } from "../../../value/failure.ts";
import type { Dict, Value } from "../../../value/value.ts";
import type { CallContext } from "../environment.ts";
import { JinjaFailure } from "../failure.ts";
import { JinjaObject, Markup } from "../objects.ts";
import { bindArguments } from "../signature.ts";
import type { StatementOf } from "../syntax/tree.ts";
import { compileExpression } from "./expressions.ts";
import { Frame, type Run, simple } from "./frame.ts";
import { Output } from "./output.ts";
import type { FileRun, Scope } from "./scope.ts";
import { compileBody } from "./statements.ts";

/** One version of a block. Calling it renders that version. */
class BlockReference extends JinjaObject {
  readonly typeName = "block";

  constructor(
    private readonly name: string,
    private readonly depth: number,
    private readonly scope: Scope,
  ) {
    super();
  }

  write(): void {
    const { name, scope } = this;
    const block = scope.file.blocks.get(name)?.[this.depth];
    const local = scope.forBlock();
    local.variables.set("super", this.overridden());
    scope.render.descend(`in the block '${name}', used`, () => block?.(local));
  }
  private overridden(): Value {
    const { name, depth, scope } = this;
    if (scope.file.blocks.get(name)?.[depth + 1]) return new BlockReference(name, depth + 1, scope);
    return scope.render.missing(() => `'super' is undefined: no extended template has a block '${name}'.`);
  }
  override attribute(name: string): Value | undefined {
    return name === "super" ? this.overridden() : undefined;
  }
  override call(positional: readonly Value[], keywords: Dict, { autoescape }: CallContext): Value {
    bindArguments("", positional, keywords);
    const { text } = this.scope.render.capture(() => this.write());
    return autoescape ? new Markup(text) : text;
  }
}

/** The value of `self`. */
export class BlockTable extends JinjaObject {
  readonly typeName = "template";

  constructor(private readonly file: FileRun) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return this.file.blocks.has(name) ? new BlockReference(name, 0, this.file.top) : undefined;
  }
  override names(): Iterable<string> {
    return this.file.blocks.keys();
  }
}

export function compileBlock(node: StatementOf<"block">, frame: Frame): Run {
  const { name, scoped, required, site } = node;
  const { template } = frame;
  if (scoped) frame.note("loop", "read");
  const body = compileBody(node.body, new Frame(template, "function"));
  if (template.blocks.has(name)) throw new JinjaFailure(`The block '${name}' is defined twice.`, site);
  template.blocks.set(name, body);
  return simple((scope) => {
    const { file } = scope;
    if (file.parent && frame.role === "top") return;
    if (required && file.blocks.get(name)?.length === 1) {
      throw new Failure(`The block '${name}' is required, but no template that extends this one fills it.`);
    }
    new BlockReference(name, 0, scoped ? scope : file.top).write();
  });
}

export function compileExtends({ file: node, site }: StatementOf<"extends">, frame: Frame): Run {
  if (frame.role !== "top") throw new JinjaFailure("'extends' works only at the top level of a template.", site);
  const name = compileExpression(node, frame);
  return simple((scope) => {
    const { file, render } = scope;
    if (file.parent) throw new Failure("A template can extend only one other.");
    const source = render.files.require(name(scope));
    const template = render.descend("extended", () => render.files.template(source));
    file.parent = { template, site };
    file.addBlocks(template);
    render.output = new Output();
  });
}
