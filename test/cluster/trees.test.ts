// Masters whose trees are equal, or are not: what `saltbox status` says, and what becomes of a run that changes master.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync, cpSync, existsSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { treeDigest } from "../../src/files/digest.ts";
import { RootsSource } from "../../src/files/roots.ts";
import { clockSkewMs } from "../../src/master/cluster/survey.ts";
import { Scratch } from "../support/binary.ts";
import { Cluster } from "../support/cluster.ts";
import { until } from "../support/fleet.ts";
import { Postgres, postgresObstacle } from "../support/postgres.ts";

const RUN = `
{% import_text "early.txt" as early %}
hold: {cmd.run: [{name: 'touch "$HOST_DIR/held"; until [ -e "$HOST_DIR/go" ]; do sleep 0.05; done'}]}
late:
  file.managed: [{name: {{ opts.root_dir }}/late}, {source: "salt://late.txt"}, {template: jinja}]
`;
const FILES = {
  "salt/run.sls": RUN,
  "salt/early.txt": "early",
  "salt/late.txt": "{% include 'part.txt' %} {{ pillar.word }}",
  "salt/part.txt": "part",
  "pillar/top.sls": "base: {'*': [data]}",
  "pillar/data.sls": "{word: same, at: {{ salt['cmd.run']('date +%N') | json }}}",
};

test("a tree's digest follows paths and contents in every environment, and nothing else", () => {
  using scratch = new Scratch();
  const digest = (top) => {
    const roots = new Map([
      ["base", [scratch.path(top, "base")]],
      ["__env__", [scratch.path(top, "envs/e-__env__/salt")]],
    ]);
    using source = new RootsSource(roots, { globs: ["*.swp"], regexes: [] });
    return treeDigest(source, roots, Infinity);
  };
  for (const top of ["a", "b"])
    for (const path of ["base/x/y.sls", "envs/e-dev/salt/z"]) scratch.write(`${top}/${path}`, path);
  for (const path of ["base/.git/HEAD", "base/x/.git", "base/y.swp"]) scratch.write(`b/${path}`, "noise");
  utimesSync(scratch.path("b/base/x/y.sls"), 1, 1);
  const seen = [digest("a")];
  expect(digest("b")).toBe(seen[0]);
  for (const path of ["base/x/y.sls", "base/new", "envs/e-dev/salt/z", "envs/e-qa/salt/z"]) {
    scratch.write(`b/${path}`, "other");
    expect(seen).not.toContain(digest("b"));
    seen.push(digest("b"));
  }
});

describe.skipIf(Boolean(postgresObstacle))(`a cluster${postgresObstacle ? ` (${postgresObstacle})` : ""}`, () => {
  let server: Postgres;
  beforeAll(async () => (server = await Postgres.start({ fsync: "off" })));
  afterAll(() => server[Symbol.asyncDispose]());

  test("a clock is compared with the database's", async () => {
    const database = await server.newDatabase();
    const skew = (aheadMs) =>
      clockSkewMs((text) => server.query(database, text), { wallMs: () => Date.now() + aheadMs });
    expect(Math.abs(await skew(0))).toBeLessThan(5);
    for (const sign of [1, -1]) expect(Math.round((await skew(sign * 600_000)) / 60_000)).toBe(sign * 10);
  });

  test("a run goes on at a master with equal trees, and fails with the cause at one whose trees differ", async () => {
    await using cluster = await Cluster.start(server, { masters: 1, files: FILES });
    const { scratch } = cluster.fleet;
    for (const tree of ["salt", "pillar"]) cpSync(scratch.path(tree), scratch.path("other", tree), { recursive: true });
    scratch.write("other/salt/.git/HEAD", "");
    chmodSync(scratch.path("other/salt/early.txt"), 0o600);
    const roots = (tree) => ({ base: [scratch.path("other", tree)] });
    const [first, second] = [
      cluster.masters[0],
      cluster.addMaster({ file_roots: roots("salt"), pillar_roots: roots("pillar") }),
    ];
    await second.start();
    const minion = await cluster.startMinion("web1", 0);
    const shows = (isDiffering) =>
      until(`trees_differ: ${isDiffering}`, async () => {
        const { cluster: report } = await second.status();
        return report.trees_differ === isDiffering && report;
      });

    /** Stops the minion's master in the midst of a run, and gives the last state's result. */
    async function runAcross(from, to) {
      for (const name of ["held", "go", "late"]) rmSync(`${minion.root}/${name}`, { force: true });
      const fleet = cluster.at(cluster.masters.indexOf(to));
      const run = fleet.startRun("--out=json", "--static", "web1", "state.apply", "run");
      await until(
        () => `the run to be held: ${run.stdout}`,
        () => existsSync(`${minion.root}/held`),
      );
      await from.stop();
      scratch.write("web1/go", "");
      const { web1 } = JSON.parse((await run.finished).stdout);
      await from.start();
      return Object.values(web1).find(({ __id__ }) => __id__ === "late");
    }

    expect(await shows(false)).toMatchObject({ clocks_differ: false });
    expect(await runAcross(first, second)).toMatchObject({ result: true });
    expect(readFileSync(`${minion.root}/late`, "utf8")).toBe("part same");

    scratch.write("salt/early.txt", "newer");
    const [one, other] = Object.values((await shows(true)).masters);
    expect([one.file_roots === other.file_roots, one.pillar_roots === other.pillar_roots]).toEqual([false, true]);
    const { result, comment } = await runAcross(second, first);
    expect([result, existsSync(`${minion.root}/late`)]).toEqual([false, false]);
    expect(comment).toMatch(
      /moved from the master .*127.0.0.2.* to .*127.0.0.1.*'early.txt' in environment 'base' differs/,
    );

    scratch.write("salt/early.txt", "early");
    await shows(false);
    scratch.write("other/pillar/data.sls", "word: other");
    await shows(true);
    expect((await runAcross(first, second)).comment).toContain("the pillar differs");
  });
});
