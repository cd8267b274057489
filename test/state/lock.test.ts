// One state run at a time, with no daemon.
import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { inTurn, runsInProgress } from "../../src/state/lock.ts";
import { runProcess } from "../support/binary.ts";
import { Tree, until } from "./tree.ts";

const files = {
  "salt/hold.sls": `hold: {cmd.run: [name: "touch held; sleep 60", cwd: @ROOT@]}`,
  "salt/site.sls": `
enter: {cmd.run: [name: "mkdir inside && echo {{ pillar.get('n') }} >> log", cwd: @ROOT@]}
leave: {cmd.run: [name: "rmdir inside", cwd: @ROOT@]}`,
  "salt/outer.sls": `outer: {test.succeed_with_changes: [onlyif: [{fun: state.apply, args: [site], queue: True}]]}`,
};

async function startHolder(tree: Tree) {
  const holder = Bun.spawn(tree.command("state.apply", "hold"), { stdout: "ignore", killSignal: "SIGKILL" });
  await until(() => existsSync(tree.path("held")));
  return holder;
}

test("a second run is refused with the first's pid and jid, unless it is concurrent or only compiles", async () => {
  using tree = new Tree(files);
  await using holder = await startHolder(tree);
  const naming = expect.stringMatching(new RegExp(`^state.apply is running as PID ${holder.pid} with jid \\d{20}`));
  const refusal = { value: [naming, expect.stringContaining("queue=True")], retcode: 1 };
  expect(tree.call(["state.apply", "site"])).toEqual(refusal);
  expect(tree.call(["state.apply", "site", "queue=1"]).retcode).toBe(1);
  expect(tree.call(["state.running"]).value).toEqual([naming]);
  expect(tree.call(["state.show_sls", "site"]).retcode).toBe(0);
  expect(tree.call(["state.apply", "site", "concurrent=True"]).retcode).toBe(0);
  const entrant = { fun: "state.apply", jid: "1", aheadMax: Infinity, isConcurrent: false };
  expect(() => inTurn(tree.config.data_dir, entrant, () => null, 1)).toThrow("Gave up");
});

test("queued runs go in turn after the holder is killed, and so does a later one", async () => {
  using tree = new Tree(files);
  await using holder = await startHolder(tree);
  const queued = [];
  for (const n of [1, 2, 3, 4]) {
    queued.push(runProcess(tree.command("state.apply", "site", "queue=True", `pillar={n: ${n}}`)));
    await until(() => runsInProgress(tree.config.data_dir).length === n + 1);
  }
  holder.kill("SIGKILL");
  expect((await Promise.all(queued)).map(({ status }) => status)).toEqual([0, 0, 0, 0]);
  expect(tree.call(["state.apply", "site", "pillar={n: 5}"]).retcode).toBe(0);
  expect(readFileSync(tree.path("log"), "utf8")).toBe("1\n2\n3\n4\n5\n");
  expect(runsInProgress(tree.config.data_dir)).toEqual([]);
}, 30_000);

test("a run that a state starts does not wait for its own parent", () => {
  using tree = new Tree(files);
  expect(tree.call(["state.apply", "outer"]).retcode).toBe(0);
  expect(existsSync(tree.path("log"))).toBe(true);
});
