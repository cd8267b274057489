// Finds the files that a template imports and includes.
import { posix } from "node:path";
import { readSource } from "../../files/read.ts";
import { confinePath } from "../../files/url.ts";
import { dict, type Value } from "../../value/value.ts";
import type { RenderHost, RenderSource } from "../host.ts";
import type { JinjaSource } from "../jinja/index.ts";

export class TemplateLoader {
  private readonly byPath = new Map<string, JinjaSource>();
  /** Where Salt resolves `./` and `../` from: the rendered file's folder, then that of the latest new import. */
  private base: string | undefined;

  constructor(
    private readonly host: RenderHost,
    private readonly source: RenderSource,
    tpldir: Value | undefined,
  ) {
    this.base = typeof tpldir === "string" ? tpldir : undefined;
  }

  /** A relative name that Salt would not find is looked for beside the file that imports it. */
  load(name: string, importer: JinjaSource): JinjaSource | undefined {
    if (!/^\.\.?\//.test(name)) return this.loadFromRoots(name);
    for (const folder of [this.base, posix.dirname(importer.path)]) {
      const found = folder === undefined ? undefined : this.read(posix.join(folder, name), name, folder);
      if (found) return found;
    }
    return undefined;
  }

  loaded(path: string): JinjaSource | undefined {
    return this.byPath.get(path);
  }

  private loadFromRoots(name: string): JinjaSource | undefined {
    const folder = posix.dirname(name);
    const isNew = !this.byPath.has(posix.normalize(name));
    const found = this.read(name, name, folder);
    if (found && isNew) this.base = folder;
    return found;
  }

  private read(given: string, tplfile: string, tpldir: string): JinjaSource | undefined {
    const path = confinePath(given);
    if (path === undefined) return undefined;
    const text = this.byPath.get(path)?.text ?? readSource(this.host.files, this.source.saltenv, path)?.text;
    if (text === undefined) return undefined;
    const tpldot = tpldir === "." ? "" : tpldir.replaceAll("/", ".");
    const found = { path, text, variables: dict({ tplfile, tpldir, tpldot }) };
    this.byPath.set(path, found);
    return found;
  }
}
