// The inotify beacon on real files. Each change is made while this process reads nothing, so its events are read late.
import { expect, test } from "bun:test";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { inTurn, runsInProgress } from "../../src/state/lock.ts";
import { Scratch } from "../support/binary.ts";
import { until } from "../support/fleet.ts";
import { define } from "./support.ts";

function watching(files, rules, { coalesce = false, sitsOutRuns = false, intervalMs = 0 } = {}) {
  const scratch = new Scratch({ ...files, mark: "" });
  const short = (path) => path.slice(scratch.root.length + 1);
  const paths = Object.entries({ ...rules, mark: { mask: ["attrib"] } }).map(([name, rule]) => [
    scratch.path(name),
    JSON.parse(JSON.stringify(rule).replaceAll("~", scratch.root)),
  ]);
  const [events, warnings] = [[], []];
  const watch = define("inotify", [{ files: Object.fromEntries(paths) }, { coalesce }]).source.watch({
    intervalMs,
    stateRunsIn: sitsOutRuns ? scratch.path("data") : undefined,
    send: (sent) => events.push(...sent),
    warn: (text) => warnings.push(text),
    during: (work) => work(),
  });
  const shell = (line) => expect(Bun.spawnSync(["sh", "-ec", line], { cwd: scratch.root }).exitCode).toBe(0);
  const isMark = ({ tag }) => tag === scratch.path("mark");
  return {
    scratch,
    warnings,
    shell,
    /** The events of a command, and of whatever came before it. */
    async after(line) {
      shell(`${line}; chmod 600 mark`);
      await until("the mark", () => events.some(isMark));
      const seen = events.splice(0).filter((event) => !isMark(event));
      return seen.map(({ tag, data }) => `${short(tag)}: ${short(data.get("path"))} ${data.get("change")}`);
    },
    [Symbol.dispose]() {
      watch[Symbol.dispose]();
      scratch[Symbol.dispose]();
    },
  };
}

test("every way to edit a file is one modification, and the file stays watched", async () => {
  using host = watching({ "etc/f": "a" }, { "etc/f": {} });
  const edits = [
    "echo b > etc/f",
    "sed -i s/b/c/ etc/f",
    "mv etc/f etc/f~; echo d > etc/f; rm etc/f~",
    "rm etc/f; echo e > etc/f",
    "rm -r etc; mkdir etc; echo f > etc/f",
    "mkdir new; echo g > new/f; mv etc old; mv new etc",
    "echo h >> etc/f",
  ];
  for (const edit of edits) expect([edit, await host.after(edit)]).toEqual([edit, ["etc/f: etc/f IN_MODIFY"]]);
  expect(await host.after("echo x > old/f; echo x > etc/other")).toEqual([]);
  expect(await host.after("rm etc/f")).toEqual(["etc/f: etc/f IN_DELETE"]);
  expect(await host.after("echo i > etc/f")).toEqual(["etc/f: etc/f IN_MODIFY"]);
});

test("a path may come later, lead through links, or go", async () => {
  using host = watching({ "v1/f": "", "v2/f": "" }, { "a/b/f": { mask: ["create"] }, "now/f": { mask: ["modify"] } });
  expect(await host.after("mkdir -p a/b; touch a/b/f")).toEqual(["a/b/f: a/b/f IN_CREATE"]);
  expect(await host.after("ln -s v1 now")).toEqual(["now/f: now/f IN_MODIFY"]);
  expect(await host.after("sed -i s/a/b/ v1/f")).toEqual(["now/f: now/f IN_MODIFY"]);
  expect(await host.after("ln -sfn v2 now")).toEqual(["now/f: now/f IN_MODIFY"]);
  expect(await host.after("echo x > v1/f")).toEqual([]);
  expect(await host.after("rm v2/f")).toEqual(["now/f: now/f IN_IGNORED"]);
});

test("a folder reports what its mask names, less what is excluded", async () => {
  const exclude = ["~/d/skip", "*.swp", { "\\d$": { regex: true } }];
  using host = watching({ "d/f": "", "d/sub/g": "", "d/skip/h": "" }, { d: { recurse: true, exclude } });
  expect(await host.after("echo x > d/sub/g; chmod 600 d/f")).toEqual(["d/sub: d/sub/g IN_MODIFY"]);
  expect(await host.after("touch d/skip/new d/f.swp d/f1")).toEqual([]);
  expect(await host.after("sed -i s/a/b/ d/f")).toEqual(["d: d/f IN_MODIFY"]);
  expect(await host.after("mkdir d/new")).toEqual(["d: d/new IN_CREATE|IN_ISDIR"]);
  expect(await host.after("touch d/new/unseen; mv d/sub d/moved")).toEqual([]);
  expect(await host.after("rm d/moved/g")).toEqual(["d/moved: d/moved/g IN_DELETE"]);
  expect(await host.after("mv d/moved out; touch out/x")).toEqual([]);
});

test("auto_add misses nothing in a new tree", async () => {
  using host = watching({ "d/f": "" }, { d: { auto_add: true, mask: ["create"] } });
  expect(await host.after("mkdir -p d/a/b; touch d/a/b/c")).toEqual([
    "d: d/a IN_CREATE|IN_ISDIR",
    "d/a: d/a/b IN_CREATE|IN_ISDIR",
    "d/a/b: d/a/b/c IN_CREATE",
  ]);
  expect(await host.after("touch d/a/b/e")).toEqual(["d/a/b: d/a/b/e IN_CREATE"]);
});

test.each([
  [false, 4],
  [true, 2],
])("with coalesce %p, two reads make %d events", async (coalesce, count) => {
  using host = watching({ f: "" }, { f: { mask: ["open", "close_nowrite"] } }, { coalesce });
  expect(await host.after("cat f f")).toHaveLength(count);
});

test("changes are left out exactly while a state run lasts", async () => {
  using host = watching({ a: "", b: "", c: "" }, { a: {}, b: {}, c: {} }, { sitsOutRuns: true });
  const entrant = { fun: "state.apply", jid: "1", aheadMax: 0, isConcurrent: false };
  host.shell("echo x > a");
  inTurn(host.scratch.path("data"), entrant, () => host.shell("sed -i s/a/b/ b; echo x > b"));
  expect(await host.after("echo x > c")).toEqual(["a: a IN_MODIFY", "c: c IN_MODIFY"]);
  // What a killed run does: its ticket is closed and stays.
  host.shell("cd data/state-runs; exec 3> .t; mv .t t; echo x > ../../a; exec 3>&-");
  expect(await host.after("echo x > b")).toEqual(["b: b IN_MODIFY"]);
  expect(runsInProgress(host.scratch.path("data"))).toEqual([]);
});

const queueLength = Number(readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));

test.skipIf(queueLength > 100_000)("an overflow is reported, and what was replaced meanwhile is watched", async () => {
  using host = watching({ "d/a": "", "d/b": "", f: "", g: "" }, { d: {}, f: {} });
  // The kernel merges equal neighbours.
  for (let count = 0; count < queueLength; count++)
    writeFileSync(host.scratch.path(count % 2 ? "d/a" : "d/b"), "x", { flag: "r+" });
  renameSync(host.scratch.path("g"), host.scratch.path("f"));
  expect(await host.after(":")).toContain("f: f IN_Q_OVERFLOW");
  expect(host.warnings).toEqual([expect.stringContaining("max_queued_events")]);
  expect(await host.after("echo x > f")).toEqual(["f: f IN_MODIFY"]);
});
