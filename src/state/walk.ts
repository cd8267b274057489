// Visits each chunk after all that it depends on. It keeps its own stack, so a chain may have any length.
import { limits } from "../config/limits.ts";
import { type Chunk, chunkText } from "./compile/chunks.ts";
import type { Dangling, EdgeKind, Graph } from "./graph.ts";

/** A state's turn to run, or the dry run that tells a `prereq` whether the state is going to change. */
export interface Turn {
  readonly chunk: Chunk;
  readonly isForecast: boolean;
}

/** The turns that one kind of requisite waits for. */
export interface Wait {
  readonly kind: EdgeKind;
  readonly turns: readonly Turn[];
}

export interface Visitor {
  /** Every turn that it waits for has been visited. */
  ready(turn: Turn, waits: readonly Wait[]): void;
  dangling(turn: Turn, dangling: readonly Dangling[]): void;
  /** The turn closes a cycle, which the message shows. */
  cyclic(turn: Turn, message: string): void;
  isStopped(): boolean;
}

interface Frame {
  readonly turn: Turn;
  readonly waits: readonly Wait[];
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
  /** Runs that a forecast cannot wait for, because they come after the state that asked for the forecast. */
  private readonly premature = new Set<Turn>();

  constructor(
    private readonly graph: Graph,
    private readonly visitor: Visitor,
  ) {}

  turnOf(chunk: Chunk, isForecast = false): Turn {
    return (isForecast ? this.forecasts : this.runs).getOrInsert(chunk.tag, { chunk, isForecast });
  }

  reach(chunk: Chunk): void {
    const { stack, visitor } = this;
    if (!visitor.isStopped()) this.begin(this.turnOf(chunk));
    for (let frame = stack.at(-1); frame && !visitor.isStopped(); frame = stack.at(-1)) {
      const { turn, waits, awaited } = frame;
      const wanted = awaited.pop();
      if (!wanted) {
        const settled = ({ kind, turns }: Wait) => ({ kind, turns: turns.map((one) => this.standIn(turn, one)) });
        visitor.ready(turn, turn.isForecast ? waits.map(settled) : waits);
        this.end(turn);
        continue;
      }
      const next = this.standIn(turn, wanted);
      const depth = this.depths.get(next);
      if (depth === undefined) this.begin(next);
      else if (depth !== VISITED && !this.retreatToForecast(depth, next)) {
        visitor.cyclic(turn, this.cycleText(depth, next));
        this.end(turn);
      }
    }
  }

  private begin(turn: Turn): void {
    if (this.depths.has(turn)) return;
    const { edges, dangling } = this.graph.edges(turn.chunk);
    if (dangling.length > 0) {
      this.depths.set(turn, VISITED);
      this.visitor.dangling(turn, dangling);
      return;
    }
    const waits = edges
      .filter(({ kind }) => !turn.isForecast || kind !== "prerequired")
      .map(({ kind, targets }) => ({ kind, turns: targets.map((target) => this.turnOf(target, kind === "prereq")) }));
    this.depths.set(turn, this.stack.length);
    this.stack.push({ turn, waits, awaited: waits.flatMap(({ turns }) => turns).reverse() });
  }

  private end(turn: Turn): void {
    this.depths.set(turn, VISITED);
    this.stack.pop();
  }

  /** A forecast makes do with the forecast of a state that cannot run yet. */
  private standIn(waiter: Turn, turn: Turn): Turn {
    const isPremature = waiter.isForecast && this.premature.has(turn) && this.depths.get(turn) !== VISITED;
    return isPremature ? this.turnOf(turn.chunk, true) : turn;
  }

  /**
   * A loop is no cycle if a forecast in it waits for a run, as when one target of a `prereq` requires another.
   * The runs begun since that forecast are then put off. False if the loop from `depth` to `next` is a true cycle.
   */
  private retreatToForecast(depth: number, next: Turn): boolean {
    const index = this.stack.findLastIndex(({ turn }, at) => turn.isForecast || at < depth);
    const awaitedRun = this.stack[index + 1]?.turn ?? next;
    if (index < depth || awaitedRun.isForecast) return false;
    for (const { turn } of this.stack.splice(index + 1)) {
      this.depths.delete(turn);
      this.premature.add(turn);
    }
    this.premature.add(awaitedRun);
    this.stack[index]?.awaited.push(awaitedRun);
    return true;
  }

  private cycleText(depth: number, first: Turn): string {
    const members = this.stack.slice(depth, depth + limits.statesListedMax).map(({ turn }) => turn.chunk);
    const path = listed(members, this.stack.length - depth, " -> ");
    return `The requisites form a cycle: ${path} -> ${chunkText(first.chunk)}`;
  }
}
