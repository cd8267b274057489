// A schedule of 1,023 states runs 100 times, by its timer and by `schedule.run_job`. The minion stays level and awake.
import assert from "node:assert/strict";
import { decodeDict } from "../../../src/value/codec.ts";
import { echoStates } from "../../bench/support.ts";
import { Fleet, until } from "../../support/fleet.ts";
import { storedJobs } from "../faults/checker.ts";
import {
  descriptorCount,
  median,
  megabytes,
  Operator,
  residentBytes,
  secondsSince,
  timeDuring,
  zombiesOf,
} from "../load.ts";

const STATES = 1023;
const RUN_MS_MAX = 60_000;

export default async ({ isShort, jobs = isShort ? 2 : 100 }) => {
  await using fleet = await Fleet.start({ files: { "salt/echoes.sls": echoStates(STATES) } });
  using operator = await Operator.of(fleet);
  const minion = fleet.minion("web1");
  const daemons = [fleet.master, minion];
  const schedule = async (fun, ...words) => {
    const { status, stdout } = await fleet.run("web1", `schedule.${fun}`, "echoes", ...words);
    assert.equal(status, 0, stdout);
  };
  /** For each return, the daemons' memory and descriptors just after it. */
  const samples = [];
  function onItem({ tag }, body) {
    if (!tag || decodeDict(body).get("fun") !== "state.apply") return;
    samples.push(
      daemons.map(({ process }) => ({ bytes: residentBytes(process), descriptors: descriptorCount(process) })),
    );
  }
  operator.call("events.listen", { pattern: "salt/job/*/ret/web1" }, { onItem }).catch(() => {});
  const returns = (count) =>
    until(`${count} returns`, () => samples.length >= count, (count - samples.length + 1) * RUN_MS_MAX);
  // A return that is still on its way would be taken for that of the next run.
  async function isIdle() {
    const { jobs, spool } = await minion.status();
    return jobs.running + jobs.waiting + spool.unsent_returns === 0;
  }

  const start = performance.now();
  async function work() {
    const definition = ["function=state.apply", 'job_args=["echoes"]'];
    await schedule("add", ...definition, "seconds=1");
    await returns(jobs / 2);
    await schedule("modify", ...definition, "days=1");
    await until("the timer's last run", isIdle, RUN_MS_MAX);
    for (let byHand = 0; byHand < jobs / 2; byHand++) {
      const before = samples.length;
      await schedule("run_job");
      await returns(before + 1);
    }
  }
  const pings = await timeDuring(work, () => fleet.run("web1", "test.ping"));

  let whole = 0;
  for await (const { job, hosts } of storedJobs(operator)) {
    const [{ host, body }] = hosts;
    if (job.fun !== "state.apply" || host.status === "skipped") continue;
    assert.equal(host.status, "returned", host.cause);
    const outputs = Array.from(decodeDict(body).values(), (state) => state.get("changes").get("stdout"));
    assert.deepEqual(
      outputs,
      Array.from({ length: STATES }, (_, index) => String(index)),
    );
    whole++;
  }
  assert(whole >= jobs, `The store has ${whole} returns.`);
  await until("no zombie to remain", () => zombiesOf(daemons).length === 0);
  assert(!minion.process.stderr.includes("was lost"), minion.process.stderr);
  console.log(`${whole} whole returns in ${secondsSince(start)}. Pings: ${pings.text}.`);

  const fifth = Math.ceil(samples.length / 5);
  for (const [at, { name }] of daemons.entries()) {
    const levelOf = (part) => ({
      bytes: median(part.map((sample) => sample[at].bytes)),
      descriptors: Math.min(...part.map((sample) => sample[at].descriptors)),
    });
    // The first fifth is the warming up.
    const [warm, last] = [levelOf(samples.slice(fifth, 2 * fifth)), levelOf(samples.slice(-fifth))];
    console.log(
      `${name}: ${megabytes(warm.bytes)}, then ${megabytes(last.bytes)}; ${warm.descriptors} descriptors, then ${last.descriptors}.`,
    );
    for (const what of isShort ? [] : ["bytes", "descriptors"])
      assert(last[what] <= 1.1 * warm[what], `The ${what} of ${name} grew by over 10%.`);
  }
};
