// Finds, compiles and runs the files of one render.
import { limits } from "../../../config/limits.ts";
import { Failure } from "../../../value/failure.ts";
import { repr } from "../../../value/repr.ts";
import type { Dict, Value } from "../../../value/value.ts";
import type { JinjaSource } from "../environment.ts";
import { JinjaObject } from "../objects.ts";
import { asString } from "../signature.ts";
import { DEFAULT_SYNTAX, Dialect } from "../syntax/lexer.ts";
import { parseTemplate } from "../syntax/parser.ts";
import type { Template } from "./frame.ts";
import { Output } from "./output.ts";
import type { Render } from "./render.ts";
import { FileRun } from "./scope.ts";
import { compileTemplate } from "./statements.ts";

/** An imported file: the names that it exports, and its output as its text. */
export class Module extends JinjaObject {
  readonly typeName = "template";

  constructor(
    readonly path: string,
    private readonly file: FileRun,
    readonly output: Output,
  ) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return this.file.exported.has(name) ? this.file.top.local(name) : undefined;
  }
  override names(): Iterable<string> {
    return this.file.exported;
  }
  override str(): string {
    return this.output.text;
  }
  override repr(): string {
    return `<TemplateModule ${repr(this.path)}>`;
  }
}

/** Compiled templates hold nothing of a render, so every render in the process shares them. */
const compiled = new Map<string, { readonly text: string; readonly template: Template }>();
const dialects = new Map<string, Dialect>();

export class Files {
  private readonly dialectKey: string;
  private readonly sources = new Map<string, JinjaSource>();
  private readonly found = new Map<string, JinjaSource | undefined>();
  private readonly modules = new Map<string, Module>();

  constructor(private readonly render: Render) {
    this.dialectKey = JSON.stringify(render.environment.syntax ?? {});
  }

  /** The file that the running line names. */
  find(name: Value): JinjaSource | undefined {
    const { source } = this.render.site;
    const wanted = asString(name, "the file's name");
    const key = `${source.path}\0${wanted}`;
    if (!this.found.has(key)) {
      this.found.set(key, this.render.environment.load?.(wanted, this.sources.get(source.path) ?? source));
    }
    return this.found.get(key);
  }

  require(name: Value): JinjaSource {
    const source = this.find(name);
    if (!source) throw new Failure(`The template ${repr(name)} was not found.`);
    return source;
  }

  private compile({ path, text }: JinjaSource): Template {
    const key = `${this.dialectKey}${path}`;
    const cached = compiled.get(key);
    if (cached?.text === text) return cached.template;
    const dialect =
      dialects.get(this.dialectKey) ?? new Dialect({ ...DEFAULT_SYNTAX, ...this.render.environment.syntax });
    dialects.set(this.dialectKey, dialect);
    const template = compileTemplate(parseTemplate({ path, text }, dialect));
    if (compiled.size >= limits.templatesCachedMax) compiled.clear();
    compiled.set(key, { text, template });
    return template;
  }

  /** Compiled, and with every filter and test that it needs known to exist. */
  template(source: JinjaSource): Template {
    this.sources.set(source.path, source);
    const template = this.compile(source);
    for (const { kind, application } of template.needs) {
      this.render.site = application.site;
      this.render[kind](application.name);
    }
    return template;
  }

  /** Writes a file, and then each file that it extends. */
  run(source: JinjaSource, inherited: Dict | undefined): FileRun {
    const file = new FileRun(this.render, inherited);
    const template = this.template(source);
    file.addBlocks(template);
    this.continueRun(file, template);
    return file;
  }

  private continueRun(file: FileRun, template: Template): void {
    const { output } = this.render;
    template.body(file.top);
    // `extends` sends what follows it to an output that nobody reads.
    this.render.output = output;
    const { parent } = file;
    file.parent = undefined;
    if (!parent) return;
    this.render.site = parent.site;
    this.render.descend("extended", () => this.continueRun(file, parent.template));
  }

  /** Without the importer's variables, a file runs once and its importers share it. */
  module(source: JinjaSource, context: Dict | undefined, what: string): Module {
    const shared = context ? undefined : this.modules.get(source.path);
    if (shared) return shared;
    const { render } = this;
    const outer = render.output;
    render.output = new Output();
    const file = render.descend(what, () => this.run(source, context ?? source.variables));
    const module = new Module(source.path, file, render.output);
    render.output = outer;
    render.environment.guard?.captured(module.output.text, module.output.guarded);
    if (!context) this.modules.set(source.path, module);
    return module;
  }
}
