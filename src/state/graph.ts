// Resolves requisites to the chunks that they name.
import { compileFnmatch } from "../formats/fnmatch.ts";
import { str } from "../value/repr.ts";
import type { Value } from "../value/value.ts";
import type { Chunk } from "./compile/chunks.ts";
import { requisiteEntries } from "./compile/extend.ts";
import { isGlob } from "./compile/sls-files.ts";
import { ORDERING_REQUISITES, type Reference, type Requisite, referenceOf, referenceText } from "./keywords.ts";
import type { Problems } from "./problems.ts";

/** `prerequired` leads from the target of a `prereq` back to the states that prepare for it. */
export type EdgeKind = Requisite | "prerequired";

export interface Edge {
  readonly kind: EdgeKind;
  readonly targets: readonly Chunk[];
}

export interface Dangling {
  readonly kind: string;
  readonly reference: Reference;
}

export const referencesOf = (chunk: Chunk, kind: Value): Reference[] =>
  requisiteEntries(chunk.args.get(kind)).map((entry) => referenceOf(entry) ?? { module: "id", target: str(entry) });

export class Graph {
  private byIdOrName: Map<string, Chunk[]> | undefined;
  private readonly resolved = new Map<string, readonly Chunk[]>();
  private readonly preparers = new Map<Chunk, Chunk[]>();
  private bySls: Map<string | undefined, Chunk[]> | undefined;

  constructor(readonly chunks: readonly Chunk[]) {
    for (const chunk of chunks) {
      if (!chunk.args.has("prereq")) continue;
      for (const target of referencesOf(chunk, "prereq").flatMap((reference) => this.targets(reference))) {
        this.preparers.getOrInsert(target, []).push(chunk);
      }
    }
  }

  /** One edge for each kind of requisite that the chunk has, and the entries that match nothing. */
  edges(chunk: Chunk): { edges: Edge[]; dangling: Dangling[] } {
    const edges: Edge[] = [];
    const dangling: Dangling[] = [];
    for (const kind of ORDERING_REQUISITES) {
      if (!chunk.args.has(kind)) continue;
      const targets = referencesOf(chunk, kind).flatMap((reference) => {
        const found = this.targets(reference);
        if (found.length === 0) dangling.push({ kind, reference });
        return found;
      });
      if (targets.length > 0) edges.push({ kind, targets });
    }
    const preparers = this.preparers.get(chunk);
    if (preparers) edges.push({ kind: "prerequired", targets: preparers });
    return { edges, dangling };
  }

  /** In run order. Only a glob costs a pass over the chunks, once however many states use it. */
  targets({ module, target }: Reference): readonly Chunk[] {
    const exact = () => (module === "sls" ? this.slsIndex() : this.nameIndex()).get(target) ?? [];
    const fitsModule = (chunk: Chunk) => module === "sls" || module === "id" || chunk.module === module;
    if (!isGlob(target)) return exact().filter(fitsModule);
    return this.resolved.getOrInsertComputed(`${module}:${target}`, () => {
      const fits = compileFnmatch(target);
      const matches = this.chunks.filter(({ sls = "", id, name }) =>
        module === "sls" ? fits(sls) : fits(id) || fits(name),
      );
      // A name such as `[ -f x ]` only looks like a glob.
      return (matches.length > 0 ? matches : exact()).filter(fitsModule);
    });
  }

  danglingText({ kind, reference }: Dangling, problems: Problems): string {
    const { module, target } = reference;
    const [namesake] = module === "sls" ? [] : this.targets({ module: "id", target });
    const known = () =>
      this.chunks.flatMap(({ sls, id, name, isHidden }) =>
        module === "sls" ? (sls ?? []) : isHidden ? id : [id, name],
      );
    const hint = namesake ? ` Did you mean '${namesake.module}: ${target}'?` : problems.suggest(target, known);
    const what = module === "sls" ? "no SLS of this run that has states" : "no state of this run";
    return `The ${kind} '${referenceText(reference)}' matches ${what}.${hint}`;
  }

  private slsIndex(): Map<string | undefined, Chunk[]> {
    this.bySls ??= Map.groupBy(this.chunks, (chunk) => chunk.sls);
    return this.bySls;
  }

  private nameIndex(): Map<string, Chunk[]> {
    if (this.byIdOrName) return this.byIdOrName;
    this.byIdOrName = new Map();
    for (const chunk of this.chunks) {
      this.byIdOrName.getOrInsert(chunk.id, []).push(chunk);
      if (chunk.name !== chunk.id) this.byIdOrName.getOrInsert(chunk.name, []).push(chunk);
    }
    return this.byIdOrName;
  }
}
