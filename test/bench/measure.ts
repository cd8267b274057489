// Times whole processes, in turns, and checks every answer.
import { type RunOptions, runProcess } from "../support/binary.ts";

export interface Contender extends RunOptions {
  readonly argv: readonly string[];
  /** Throws if the output is wrong. It runs after the clock has stopped. */
  check(stdout: string): void;
  /** For a slow one: it takes part in only so many of the rounds, evenly spaced. */
  readonly rounds?: number;
}

export interface Times {
  readonly median: number;
  readonly least: number;
  readonly most: number;
  readonly count: number;
}

/** One run of each in every round, so that a change in the machine's load falls on all. A first round warms caches. */
export async function compare(rounds: number, contenders: readonly Contender[]): Promise<Times[]> {
  const samples = contenders.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, contender] of contenders.entries()) {
      const isDue = samples[index].length <= (round * (contender.rounds ?? rounds)) / rounds;
      if (isDue) samples[index].push(await timeOnce(contender));
    }
  }
  return samples.map((all) => summarize(all.slice(1)));
}

/** `compare` by name. A contender that is undefined is left out. */
export async function race<Name extends string>(rounds: number, field: Record<Name, Contender | undefined>) {
  const present = Object.entries<Contender>(field).filter(([, contender]) => contender);
  const times = await compare(
    rounds,
    present.map(([, contender]) => contender),
  );
  return Object.fromEntries(present.map(([name], index) => [name, times[index]])) as Record<Name, Times>;
}

async function timeOnce({ argv, check, rounds: _, ...options }: Contender): Promise<number> {
  const start = performance.now();
  const { status, stdout, stderr } = await runProcess(argv, options);
  const elapsed = performance.now() - start;
  if (status !== 0)
    throw new Error(`${argv.join(" ")} ended with status ${status}:\n${stderr}${stdout.slice(0, 2000)}`);
  check(stdout);
  return elapsed;
}

/** Times work that is done in this process. A first round warms caches. */
export async function repeat(rounds: number, work: () => Promise<unknown>): Promise<Times> {
  const samples = [];
  for (let round = 0; round <= rounds; round++) {
    const start = performance.now();
    await work();
    samples.push(performance.now() - start);
  }
  return summarize(samples.slice(1));
}

export function summarize(samples: readonly number[]): Times {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const median = (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
  return { median, least: sorted[0], most: sorted.at(-1), count: sorted.length };
}
