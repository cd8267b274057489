// What `saltbox run` prints while a job runs and after it, and its exit status.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { Fleet } from "../support/fleet.ts";
import { ended, isAlive, linesOf, MAY_FAIL, makeFail, release, takeDown, WAIT } from "../support/jobs.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({
    minions: ["down", "web1", "web2"],
    files: {
      "salt/failing.sls": "broken: test.fail_without_changes",
      "salt/unrenderable.sls": "{{ nothing.here }}",
      "salt/slow.sls": `
first: test.succeed_with_changes
second:
  cmd.run:
    - name: ${JSON.stringify(`echo waiting; ${WAIT}`)}
`,
      "salt/mixed.sls": `check:\n  cmd.run:\n    - name: ${JSON.stringify(MAY_FAIL)}`,
    },
  });
  await takeDown(fleet, "down");
});
afterAll(() => fleet[Symbol.asyncDispose]());

function freshWeb1() {
  const web1 = fleet.minion("web1");
  rmSync(`${web1.root}/go`, { force: true });
  return web1;
}

const FAILURES = [
  ["a failed command", ["cmd.run", "exit 3"]],
  ["a failed state", ["state.apply", "failing"]],
  ["a render error", ["state.apply", "unrenderable"]],
  ["an unknown function", ["no.such"]],
];

test.each([
  ["success", ["web*", "cmd.run", "true"], 0],
  ...FAILURES.map(([name, words]) => [name, ["web1", ...words], 1]),
  ["no match", ["db*", "test.ping"], 2],
  ["a minion that is down", ["*", "test.ping"], 1],
  ["a listed id that has no key", ["-L", "web1,typo", "test.ping"], 1],
])("%s has one exit status in every mode", async (_, words, expected) => {
  const modes = [[], ["-b", "1"], ["--static"], ["-b", "50%", "--static", "--out=json"], ["--hide-timeout"]];
  for (const mode of modes) expect([mode, (await fleet.run(...mode, ...words)).status]).toEqual([mode, expected]);
});

test.each(FAILURES)("%s fails saltbox call too", async (_, words) => {
  expect((await fleet.minion("web1").call(...words)).status).toBeGreaterThan(0);
});

test("JSON is all that stdout holds: one document with --static, and otherwise one a line", async () => {
  const words = ["--out=json", "--show-jid", "--summary", "--progress", "-b", "1", "*", "test.ping"];
  const expected = { down: expect.stringContaining("[Not connected]"), web1: true, web2: true };
  const whole = await fleet.run("--static", ...words);
  expect(whole.json()).toEqual(expected);
  expect(whole.stderr).toMatch(/jid: \d{20}/);
  const lines = (await fleet.run(...words)).stdout.trimEnd().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toEqual(
    Object.entries(expected).map(([id, value]) => ({ [id]: value })),
  );
});

test("--follow shows a command's lines while it runs, and the progress line counts hosts", async () => {
  const web1 = freshWeb1();
  const script = `printf '\\342\\202'; sleep 0.2; printf '\\254\\n'; echo two >&2; ${WAIT}; printf three`;
  const command = fleet.startRun("--follow", "--progress", "-L", "web1,down", "cmd.run", script);
  await command.says(/web1: €\n.*web1: two\n/s);
  await command.says("1 running, 1 offline");
  release(web1);
  const { stdout, stderr } = await command.finished;
  expect(stderr).toContain("web1: three\n");
  expect(stdout).toEndWith("web1:\n    €\n    two\n    three\n");
});

test("--follow shows each state as it finishes, and the output of its commands", async () => {
  const web1 = freshWeb1();
  const command = fleet.startRun("--follow", "web1", "state.apply", "slow");
  await command.says("web1: waiting\n");
  release(web1);
  const { status, stderr } = await command.finished;
  expect(stderr).toBe("web1: changed test.succeed_with_changes first\nweb1: waiting\nweb1: changed cmd.run second\n");
  expect(status).toBe(0);
});

test("a flood of live output costs the return nothing", async () => {
  const { stdout } = await fleet.run("--follow", "--out=json", "web1", "cmd.run", "seq 1000000");
  expect(JSON.parse(stdout).web1.split("\n")).toHaveLength(1_000_000);
});

test("--state-summary groups hosts by what happened to them, worst first", async () => {
  makeFail(fleet.minion("web2"));
  const { stdout } = await fleet.run("--state-summary", "*", "state.apply", "mixed");
  const summary = stdout.slice(stdout.lastIndexOf("Total run time"));
  expect(summary).toMatch(/down\n.*no return +offline\n.*web2\n.*failed .*check.*web1\n.*changed .*check/s);
});

test("a command that leaves a child behind returns at once, and the child can still write", async () => {
  const web1 = freshWeb1();
  const child = `${WAIT}; echo late; echo wrote > "$HOST_DIR/wrote"`;
  const script = `(${child}) & echo $! > "$HOST_DIR/child"; echo hi`;
  expect(await fleet.results("web1", "cmd.run", script)).toEqual({ web1: "hi" });
  const [pid] = linesOf(`${web1.root}/child`);
  expect(isAlive(pid)).toBe(true);
  const { pid: minionPid } = web1.process;
  expect(readFileSync(`/proc/${minionPid}/task/${minionPid}/children`, "utf8")).toBe("");
  release(web1);
  await ended(pid);
  expect(linesOf(`${web1.root}/wrote`)).toEqual(["wrote"]);
});

test("any bytes come back as valid text in every format, and a character split across writes is whole", async () => {
  const everyByte = fleet.scratch.write("every-byte", Uint8Array.from(Array(256).keys()));
  const script = `cat ${everyByte}; printf '\\342\\202'; sleep 0.2; printf '\\254 end'`;
  for (const format of ["json", "yaml", "nested", "txt", "raw", "pprint"]) {
    const { status, stdout } = await fleet.run(`--out=${format}`, "web1", "cmd.run", script);
    expect([format, status]).toEqual([format, 0]);
    const parse = { json: JSON.parse, yaml: Bun.YAML.parse }[format];
    expect(parse ? parse(stdout).web1 : stdout).toMatch(/xyz.*€.*end/s);
  }
});
