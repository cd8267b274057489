// Visits each chunk after all that it depends on. It keeps its own stack, so a chain may have any length.
import { limits } from "../config/limits.ts";
import { type Chunk, chunkText } from "./compile/chunks.ts";
import type { Dangling, Edge, EdgeKind, Graph } from "./graph.ts";

/** A state's turn to run, or the dry run that tells a `prereq` whether the state is going to change. */
export interface Turn {
  readonly chunk: Chunk;
  readonly isForecast: boolean;
}

export interface Visitor {
  /** Every turn that the edges lead to has been visited. */
  ready(turn: Turn, edges: readonly Edge[]): void;
  dangling(turn: Turn, dangling: readonly Dangling[]): void;
  /** The turn closes a cycle, which the message shows. */
  cyclic(turn: Turn, message: string): void;
  isStopped(): boolean;
}

interface Frame {
  readonly turn: Turn;
  readonly edges: readonly Edge[];
  /** Those still to visit, last first. */
  readonly awaited: Turn[];
}

/** Long lists are cut short, since each of thousands of states may print one. */
export function listed(chunks: readonly Chunk[], total: number, separator: string): string {
  const shown = chunks.slice(0, limits.statesListedMax).map(chunkText);
  return [...shown, ...(total > shown.length ? [`${total - shown.length} more`] : [])].join(separator);
}

const VISITED = -1;

export class Walk {
  private readonly runs = new Map<string, Turn>();
  private readonly forecasts = new Map<string, Turn>();
  /** The place in the stack of each turn that has begun. */
  private readonly depths = new Map<Turn, number>();
  private readonly stack: Frame[] = [];

  constructor(
    private readonly graph: Graph,
    private readonly visitor: Visitor,
  ) {}

  /** The turn of `chunk` that a requisite of this kind waits for. */
  turnOf(chunk: Chunk, kind?: EdgeKind): Turn {
    const isForecast = kind === "prereq";
    return (isForecast ? this.forecasts : this.runs).getOrInsert(chunk.tag, { chunk, isForecast });
  }

  reach(chunk: Chunk): void {
    const { stack, visitor } = this;
    if (!visitor.isStopped()) this.begin(this.turnOf(chunk));
    for (let frame = stack.at(-1); frame && !visitor.isStopped(); frame = stack.at(-1)) {
      const next = frame.awaited.pop();
      const depth = (next && this.depths.get(next)) ?? VISITED;
      if (next && depth === VISITED) {
        this.begin(next);
        continue;
      }
      if (next) visitor.cyclic(frame.turn, this.cycleText(depth, next));
      else visitor.ready(frame.turn, frame.edges);
      this.depths.set(frame.turn, VISITED);
      stack.pop();
    }
  }

  private begin(turn: Turn): void {
    if (this.depths.has(turn)) return;
    const { edges: all, dangling } = this.graph.edges(turn.chunk);
    if (dangling.length > 0) {
      this.depths.set(turn, VISITED);
      this.visitor.dangling(turn, dangling);
      return;
    }
    const edges = turn.isForecast ? all.filter(({ kind }) => kind !== "prerequired") : all;
    const awaited = edges.flatMap(({ kind, targets }) => targets.map((target) => this.turnOf(target, kind)));
    this.depths.set(turn, this.stack.length);
    this.stack.push({ turn, edges, awaited: awaited.reverse() });
  }

  private cycleText(depth: number, first: Turn): string {
    const members = this.stack.slice(depth, depth + limits.statesListedMax).map(({ turn }) => turn.chunk);
    const path = listed(members, this.stack.length - depth, " -> ");
    return `The requisites form a cycle: ${path} -> ${chunkText(first.chunk)}`;
  }
}
