// When jobs run, on a simulated clock.
import { expect, test } from "bun:test";
import { DAY, HOUR, MINUTE, SECOND, Simulated, simulate } from "./support.ts";

const MONDAY = "2030-01-07T00:00:00Z";
const causes = (world) => world.skips.map(({ cause }) => cause);

test.each([
  [{ minutes: 50 }, 201],
  [{ seconds: 90 }, 6720],
  [{ cron: "15 */6 * * *" }, 28],
  [{ cron: "0 9 * * mon-fri */20" }, 15],
  [{ when: "5:00pm" }, 7],
  [{ when: ["Monday 5:00pm", "tea time", "2030-01-09 10:00"] }, 9],
  [{ once: "2030-01-10T12:00:00" }, 1],
])("in a week, %j runs as often with splay as without, each time in its window", (trigger, count) => {
  const plain = simulate(MONDAY, trigger).pass(7 * DAY).runs;
  expect(plain).toHaveLength(count);
  for (const [splay, start, end] of [
    [300, 0, 300],
    [{ start: 10, end: 15 }, 10, 15],
  ]) {
    const world = simulate(MONDAY, { ...trigger, splay }, end).pass(7 * DAY + end * SECOND);
    const ahead = simulate(MONDAY, trigger).pass(7 * DAY + end * SECOND).runs;
    expect(world.runs.length).toBeWithin(count, ahead.length + 1);
    const delays = world.runs.map(({ at }, index) => (at - ahead[index].at) / SECOND);
    expect(delays.filter((delay) => delay < start || delay > end)).toEqual([]);
    expect(Math.max(...delays)).toBeGreaterThan(start);
    expect(world.skips).toEqual([]);
  }
});

test.each([{ cron: "30 2 * * *" }, { when: "2:30am" }])(
  "%j runs once on each day that the clocks change",
  (trigger) => {
    const daily = { ...trigger, timezone: "Europe/Berlin" };
    const spring = ["2030-03-30T01:30:00Z", "2030-03-31T01:30:00Z", "2030-04-01T00:30:00Z"];
    const autumn = ["2030-10-26T00:30:00Z", "2030-10-27T00:30:00Z", "2030-10-28T01:30:00Z"];
    expect(simulate("2030-03-30T00:00:00Z", daily).pass(3 * DAY).times).toEqual(spring);
    expect(simulate("2030-10-26T00:00:00Z", daily).pass(3 * DAY).times).toEqual(autumn);
    expect(simulate("2030-03-31T01:10:00Z", daily).pass(DAY).times).toEqual(spring.slice(1));
    expect(simulate("2030-10-27T01:10:00Z", daily).pass(2 * DAY).times[0]).toBe(autumn[2]);
  },
);

test.each([HOUR, -HOUR])("an interval ignores a step of the wall clock by %d ms", (step) => {
  const world = simulate(MONDAY, { minutes: 10 })
    .pass(25 * MINUTE)
    .stepClock(step)
    .pass(25 * MINUTE);
  expect(world.runs.map(({ steady }) => steady / MINUTE)).toEqual([10, 20, 30, 40, 50]);
  expect(new Set(world.runs.map(({ id }) => id)).size).toBe(5);
  expect(world.skips).toEqual([]);
});

test("a time of day is not run again when the clock goes back, unless the clock was far off", () => {
  const world = simulate(MONDAY, { when: "0:30" }).pass(HOUR).stepClock(-HOUR).pass(HOUR);
  expect(world.runs).toHaveLength(1);
  expect(world.stepClock(-400 * DAY).pass(DAY).runs).toHaveLength(2);
});

test.each(["suspend", "stepClock"])("after %s, a job runs once and late, and the rest is one record", (jump) => {
  const world = simulate(MONDAY, { cron: "0 * * * *" })
    [jump](5.5 * HOUR)
    .pass(15 * SECOND);
  expect(world.runs).toHaveLength(1);
  expect(causes(world)).toEqual([expect.stringContaining("missed 4 runs, the first due at 2030-01-07T01:00:00Z")]);
  expect(world.pass(30 * MINUTE).times[1]).toBe("2030-01-07T06:00:00Z");
});

test("times that pass while the daemon is down are recorded, and not run", () => {
  const world = simulate(MONDAY, { cron: "* * * * *" }).restartAfter(3.5 * MINUTE);
  expect(causes(world)).toEqual([expect.stringMatching(/missed 3 runs.*the minion was not running/)]);
  expect(causes(world.restartAfter(300 * DAY))[1]).toContain("500 or more runs");
  expect(world.runs).toEqual([]);
  expect(world.pass(MINUTE).runs).toHaveLength(1);
});

test("restarts neither starve an interval nor repeat a once", () => {
  const jobs = { often: { function: "a.b", hours: 1 }, single: { function: "a.b", once: "2030-01-07T00:05:00Z" } };
  const world = new Simulated(MONDAY, jobs);
  for (let count = 0; count < 15; count++) world.pass(7 * MINUTE).restartAfter(6 * MINUTE);
  expect(world.runs.map(({ name }) => name)).toEqual(["single", "often", "often", "often"]);
  expect(world.skips).toEqual([]);
  expect(world.restartAfter(3 * HOUR).runs).toHaveLength(5);
  expect(causes(world)).toEqual([expect.stringContaining("missed 2 runs")]);
});

test("a once that was missed has one record, ever", () => {
  const world = simulate(MONDAY, { once: "06.01.30 5 PM", once_fmt: "%d.%m.%y %I %p" }).restartAfter(HOUR).pass(DAY);
  expect(causes(world)).toEqual([expect.stringContaining("the run due at 2030-01-06T17:00:00Z")]);
  expect(world.runs).toEqual([]);
});

test("run_on_start runs at each start, and not at each change", () => {
  const job = { function: "a.b", hours: 2, run_on_start: true, splay: 60 };
  const world = new Simulated(MONDAY, { job }).pass(HOUR).set({ job: { ...job, metadata: { a: 1 } } });
  expect(world.times).toEqual([MONDAY]);
  expect(world.restartAfter(0).pass(1.5 * HOUR).times).toEqual([MONDAY, "2030-01-07T01:00:00Z"]);
});

test.each([
  [{ range: { start: "8:00am", end: "10:00am" } }, [8, 9, 10]],
  [{ range: { start: "22:30", end: "1:30" } }, [1, 23, 0]],
  [{ range: { start: "2:30", end: "22:30", invert: true } }, [1, 2, 23, 0]],
  [{ range: { start: "Friday 5pm", end: "Monday 2am" } }, [1, 2]],
  [{ skip_during_range: { start: "2030-01-07 2:30", end: "2030-01-07 23:30" } }, [1, 2, 0]],
  [{ skip_during_range: { start: "0:30", end: "22:30" }, run_after_skip_range: true }, [22, 23, 0]],
  [{ after: "2030-01-07 21:30" }, [22, 23, 0]],
  [{ until: "2:30am" }, [1, 2, 0]],
  [{ until: "Jan 7 2030 2:30am" }, [1, 2]],
])("%j leaves the hours %j, and records skips", (options, hours) => {
  const world = simulate(MONDAY, { hours: 1, ...options }).pass(DAY);
  expect(world.runs.map(({ at }) => new Date(at).getUTCHours())).toEqual(hours);
  expect(causes(world)[0]).toMatch(/range|after|until/);
});

test("a long row of skips shares records, which count every one", () => {
  const world = simulate(MONDAY, { seconds: 1 });
  world.busy = 1;
  world.pass(3 * HOUR).busy = 0;
  expect(world.pass(SECOND).runs).toHaveLength(1);
  expect(world.skips).toHaveLength(103);
  const counts = causes(world).map((cause) => Number(/last record: (\d+)/.exec(cause)?.[1] ?? 1));
  expect(counts.reduce((sum, count) => sum + count)).toBe(3 * 3600);
});

test("a disabled job or schedule sleeps, and misses nothing", () => {
  const job = { function: "a.b", cron: "0 * * * *", timezone: "UTC" };
  const world = new Simulated(MONDAY, { job, enabled: false }).pass(DAY);
  world.set({ job: { ...job, enabled: false } }).restartAfter(DAY);
  expect(world.wakes).toBe(0);
  expect(world.set({ job }).pass(HOUR).times).toEqual(["2030-01-09T01:00:00Z"]);
  expect(world.skips).toEqual([]);
});

test("a hundred jobs share one timer, and a bad one costs only itself", () => {
  const jobs = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`job${n}`, { function: "a.b", hours: 1 }]));
  const all = { ...jobs, bad: { function: "a.b", second: 5 }, splay: { start: 60, end: 60 } };
  const world = new Simulated(MONDAY, all).pass(HOUR).set(all);
  expect([world.wakes, world.runs.length]).toEqual([240, 0]);
  expect(world.pass(MINUTE).runs).toHaveLength(100);
  expect(world.errors).toEqual([expect.stringMatching(/^bad: .*configuration.*'second'.*seconds/)]);
});

test.each([
  ["0 23 L * *", ["01-31T23", "02-28T23", "03-31T23"]],
  ["0 0 * * tue#2", ["01-08T00", "02-12T00", "03-12T00"]],
  ["0 3 ? * L5", ["01-25T03", "02-22T03", "03-29T03"]],
  ["0 3 * * 4#5", ["01-31T03"]],
])("the cron %s picks its day of the month", (cron, times) =>
  expect(simulate(MONDAY, { cron }).pass(85 * DAY).times).toEqual(times.map((time) => `2030-${time}:00:00Z`)),
);

test("an option that Salt passes over is warned of, and the job runs", () => {
  const skip_during_range = [{ start: "1am" }, { end: "1:30am" }];
  const world = simulate(MONDAY, { hours: 1, description: "x", job_args: [1], skip_during_range }).pass(2 * HOUR);
  expect(world.warnings).toEqual(["There is no option 'description', so it has no effect."]);
  expect(world.times).toEqual(["2030-01-07T02:00:00Z"]);
  expect(world.runs[0].definition.call.get("arg")).toEqual([1]);
});

test.each([{ hours: 1 }, { cron: "0 * * * *" }])("single runs of %j are left out and added, once each", (trigger) => {
  const at = (time) => ({ time: `2030-01-07 ${time}Z`, time_fmt: "%Y-%m-%d %H:%M%z" });
  const job = { function: "a.b", timezone: "UTC", ...trigger };
  const world = new Simulated(MONDAY, { job }).pass(30 * MINUTE);
  world.set({ job: { ...job, skip_explicit: [at("02:00")], run_explicit: [at("00:10"), at("02:20"), at("03:30")] } });
  world
    .pass(2 * HOUR)
    .restartAfter(MINUTE)
    .pass(39 * MINUTE)
    .restartAfter(30 * MINUTE);
  expect(world.times.map((time) => time.slice(11, 16))).toEqual(["01:00", "02:20", "03:00", "03:40"]);
  expect(causes(world)).toEqual(["The job's skip_explicit names this run."]);
});

test("with dry_run, each run is recorded and none starts", () => {
  const world = simulate(MONDAY, { hours: 1, dry_run: true, run_on_start: true }).pass(HOUR);
  expect([world.runs.length, world.skips.length]).toEqual([0, 2]);
});
