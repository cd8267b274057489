// The delivery logic under simulated faults. SIMULATION_SEED replays one run; SIMULATION_SEEDS sets how many run.
import { afterEach, expect, mock, spyOn, test } from "bun:test";
import { JobTable } from "../../src/jobs/table.ts";
import { Roster } from "../../src/master/hosts/roster.ts";
import { JobBoard } from "../../src/master/jobs/board.ts";
import { PeerClock } from "../../src/master/link/peer-clock.ts";
import { FINAL_STATUSES } from "../../src/store/records.ts";
import { simulate } from "./simulate.ts";

const { SIMULATION_SEED, SIMULATION_SEEDS = 1000 } = process.env;
const seeds = Array.from({ length: Number(SIMULATION_SEEDS) }, (_, index) => index + 1);
const TIMEOUT_MS = 300 * seeds.length;

const replay = (seed) => `SIMULATION_SEED=${seed} bun test test/simulation -t replay`;

test.if(SIMULATION_SEED !== undefined)("replay of one seed, with all that happened", async () => {
  const { trace, violations } = await simulate(Number(SIMULATION_SEED));
  console.log(trace.join("\n"));
  expect(violations).toEqual([]);
});

test(
  `the promises hold for ${seeds.length} seeds`,
  async () => {
    const failures: string[] = [];
    const counts = new Map<string, number>();
    for (const seed of seeds) {
      const { statuses, violations } = await simulate(seed).catch((error) => ({ statuses: [], violations: [error] }));
      if (violations.length > 0) failures.push(`Seed ${seed}: ${violations[0]}. Replay: ${replay(seed)}`);
      for (const status of statuses) counts.set(status, (counts.get(status) ?? 0) + 1);
    }
    console.log(`Simulated hosts by status: ${JSON.stringify(Object.fromEntries(counts))}`);
    expect(failures).toEqual([]);
    expect([...counts.keys()].sort()).toEqual([...FINAL_STATUSES].sort());
  },
  TIMEOUT_MS,
);

test("a seed decides the whole run", async () => {
  for (const seed of seeds.slice(0, 10)) expect((await simulate(seed)).trace).toEqual((await simulate(seed)).trace);
});

/** Replaces a method with one that gets the real one, bound, ahead of its arguments. */
function plant(prototype, method: string, faulty) {
  const real = prototype[method];
  spyOn(prototype, method).mockImplementation(function (...args) {
    return faulty(real.bind(this), ...args);
  });
}

const BUGS: [what: string, caughtAs: RegExp, plantIt: () => void][] = [
  [
    "the master acknowledges a return before it is stored",
    /its return is lost|never came to rest/,
    () => plant(JobBoard.prototype, "onOutcome", async (real, ...args) => void real(...args) ?? true),
  ],
  [
    "the master trusts a new journal",
    /started twice/,
    () =>
      plant(Roster.prototype, "connect", (real, id, link, ...rest) =>
        real(id, Object.assign(link, { journalId: "same" }), ...rest),
      ),
  ],
  [
    "deadlines reach the minion two seconds late",
    /after its expiry/,
    () => plant(PeerClock.prototype, "at", (real, wallMs) => real(wallMs) + 2000),
  ],
  [
    "deadlines reach the minion two seconds early",
    /still had time/,
    () => plant(PeerClock.prototype, "at", (real, wallMs) => real(wallMs) - 2000),
  ],
  [
    "the minion does not say which jobs it holds",
    /but it started|its return is lost/,
    () => plant(JobTable.prototype, "inventory", () => new Map()),
  ],
  [
    "the minion does not send a deferred return again",
    /never came to rest/,
    () => plant(JobTable.prototype, "onDefer", () => {}),
  ],
  [
    "the minion sends the return of a job of its own before the master has the job",
    /has 0 records/,
    () => plant(JobTable.prototype, "announce", async () => true),
  ],
  [
    "a batch has a place too many",
    /exceeded its batch size/,
    () =>
      plant(JobBoard.prototype, "add", (real, { job, call }, minions) => {
        const batch = job.batch && { ...job.batch, sizes: job.batch.sizes.map((size) => size + 1) };
        return real({ job: { ...job, batch }, call }, minions);
      }),
  ],
];

afterEach(() => mock.restore());

test.each(BUGS)(
  "a planted bug is caught: %s",
  async (_, caughtAs, plantIt) => {
    plantIt();
    let caught: string | undefined;
    for (let seed = 1; seed <= 1000 && !caught; seed++) {
      caught = (await simulate(seed)).violations.find((violation) => caughtAs.test(violation));
    }
    expect(caught).toBeDefined();
  },
  TIMEOUT_MS,
);
