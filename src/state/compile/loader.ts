// Renders SLS files and all that they include into one set of high data.
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { renderHost } from "../../declare/render-host.ts";
import { listSls, readSource } from "../../files/read.ts";
import { renderData } from "../../render/pipeline.ts";
import { Failure, placeText } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { dict, isDict, typeName, type Value } from "../../value/value.ts";
import { type Locate, nowhere, type Origin, type Problems } from "../problems.ts";
import { type Document, DocumentReader, type Rendered } from "./document.ts";
import { type Argument, declarationsOf, emptyHigh, type High } from "./high.ts";
import { expandSls, fetchSls } from "./sls-files.ts";

/** Automatic orders start here, which leaves the numbers below to authors. */
const FIRST_AUTOMATIC_ORDER = 10_000;

type Source = Parameters<typeof renderData>[1];

/** An SLS name or glob that is asked for, and where. */
interface Wanted {
  readonly saltenv: string;
  readonly sls: string;
  readonly locate: Locate;
}

/** Undefined, with the error recorded, if the file cannot be read or rendered. */
export function renderFile(
  context: Context,
  read: () => Source | undefined,
  origin: Origin,
  problems: Problems,
): Rendered | undefined {
  try {
    const source = read();
    const rendered = source && renderData(renderHost(context), source);
    for (const warning of rendered?.warnings ?? []) problems.warning("value", warning, nowhere, origin);
    return rendered;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    problems.error("render", error.message, nowhere, origin);
    return undefined;
  }
}

export function servedSource(context: Context, saltenv: string, path: string, sls?: string): Source | undefined {
  const file = readSource(context.files, saltenv, path);
  return file && { ...file, path, saltenv, sls };
}

export class Loader {
  private readonly high: High = emptyHigh();
  /** Paths by `saltenv:sls`. */
  private readonly paths = new Map<string, string>();
  private readonly loaded = new Set<string>();
  private nextOrder = FIRST_AUTOMATIC_ORDER;

  constructor(
    private readonly context: Context,
    private readonly problems: Problems,
    /** Told of each SLS just before it is rendered. */
    private readonly onRender?: (sls: string) => void,
  ) {}

  /** Loads SLS names or globs, by environment. */
  loadNames(namesByEnvironment: ReadonlyMap<string, readonly string[]>): High {
    const wanted = [...namesByEnvironment].flatMap(([saltenv, names]) =>
      names.map((sls) => ({ saltenv, sls, locate: nowhere })),
    );
    this.load(wanted, undefined);
    return this.high;
  }

  /** Loads a template that is not on the file server. As in Salt, one without an SLS name gets no automatic order. */
  loadSource(source: Source): High {
    const origin = { sls: source.sls, saltenv: source.saltenv, includedFrom: [] };
    const rendered = renderFile(this.context, () => source, origin, this.problems);
    if (rendered) this.add(rendered, origin, source.path);
    return this.high;
  }

  loadData(value: Value): High {
    const origin = { sls: undefined, saltenv: this.context.config.saltenv, includedFrom: [] };
    this.add({ value, placeOf: () => undefined }, origin, undefined);
    return this.high;
  }

  private load(patterns: readonly Wanted[], parent: Origin | undefined): void {
    const { files } = this.context;
    const wanted = patterns
      .flatMap((pattern) => expandSls(files, pattern.saltenv, pattern.sls).map((sls) => ({ ...pattern, sls })))
      .filter((one) => !this.loaded.has(keyOf(one)));
    const unfetched = wanted.filter((one) => !this.paths.has(keyOf(one)));
    for (const [saltenv, group] of Map.groupBy(unfetched, (one) => one.saltenv)) {
      const names = group.map((one) => one.sls);
      for (const [sls, path] of fetchSls(files, saltenv, names)) this.paths.set(keyOf({ saltenv, sls }), path);
    }
    for (const one of wanted) this.loadOne(one, parent);
  }

  private loadOne(wanted: Wanted, parent: Origin | undefined): void {
    const { saltenv, sls, locate } = wanted;
    const path = this.paths.get(keyOf(wanted));
    if (this.loaded.has(keyOf(wanted))) return;
    this.loaded.add(keyOf(wanted));
    const origin = { sls, saltenv, includedFrom: parent ? [locate, ...parent.includedFrom] : [] };
    if (path === undefined) {
      this.problems.error("missing-sls", this.missing(wanted), locate, parent);
    } else if (origin.includedFrom.length > limits.includeDepthMax) {
      this.problems.error("structure", `Includes nest deeper than ${limits.includeDepthMax} files.`, locate);
    } else {
      this.onRender?.(sls);
      const read = () => servedSource(this.context, saltenv, path, sls);
      const rendered = renderFile(this.context, read, origin, this.problems);
      if (rendered) this.add(rendered, origin, path);
    }
  }

  private missing({ saltenv, sls }: Wanted): string {
    const { files } = this.context;
    const environments = files.environments();
    if (!environments.includes(saltenv) && !environments.includes("__env__")) {
      const hint = this.problems.suggest(saltenv, () => environments);
      return `Cannot load the SLS '${sls}': there is no environment '${saltenv}' in file_roots.${hint}`;
    }
    const hint = this.problems.suggest(sls, () => listSls(files, saltenv));
    return `There is no SLS '${sls}' in the environment '${saltenv}'.${hint}`;
  }

  /** A file's own states are listed before those that it includes, but ordered after them. */
  private add(rendered: Rendered, origin: Origin, path: string | undefined): void {
    const locateFile = path === undefined ? nowhere : () => ({ file: path });
    const document = new DocumentReader(rendered, origin, locateFile, this.problems).read();
    this.merge(document);
    const includes = document.includes.flatMap((include) => this.resolveInclude(include, origin, path) ?? []);
    if (includes.length > 0) this.load(includes, origin);
    if (!this.context.config.state_auto_order || origin.sls === undefined) return;
    for (const { args, items, locate } of declarationsOf(document.blocks)) {
      if (args.has("order")) continue;
      const order = this.nextOrder++;
      args.set("order", { value: order, locate });
      items.push(dict({ order }));
    }
  }

  private merge({ blocks, extensions, exclusions }: Document): void {
    this.high.extensions.push(...extensions);
    this.high.exclusions.push(...exclusions);
    for (const block of blocks) {
      const first = this.high.blocks.getOrInsert(block.id, block);
      if (first === block) continue;
      const place = first.locate();
      const where = `'${first.origin.saltenv}:${first.origin.sls}'${place ? ` (${placeText(place)})` : ""}`;
      const message = `The ID '${block.id}' is already used in ${where}. IDs must be unique across a run.`;
      this.problems.error("structure", message, block.locate, block.origin);
    }
  }

  private resolveInclude({ value, locate }: Argument, origin: Origin, path: string | undefined): Wanted | undefined {
    const [environment, name] = (isDict(value) && value.entries().next().value) || [origin.saltenv ?? "base", value];
    const refuse = (message: string) => void this.problems.error("structure", message, locate, origin);
    if (typeof name !== "string") {
      return refuse(`An include must be 'sls' or 'environment: sls', not a ${typeName(name)}.`);
    }
    const levels = name.search(/[^.]|$/);
    if (levels === 0) return { saltenv: str(environment), sls: name, locate };
    const parts = [...(origin.sls?.split(".") ?? []), ...(path?.endsWith("/init.sls") ? ["init"] : [])];
    if (levels > parts.length) return refuse(`The include '${name}' reaches above the root of the tree.`);
    return { saltenv: str(environment), sls: [...parts.slice(0, -levels), name.slice(levels)].join("."), locate };
  }
}

const keyOf = ({ saltenv, sls }: Pick<Wanted, "saltenv" | "sls">): string => `${saltenv}:${sls}`;
