// `saltbox run` and its kin at an operator's prompt: targets, arguments, output and exit statuses.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readFileSync, symlinkSync } from "node:fs";
import { runProcess, Scratch, saltbox } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";

let fleet: Fleet;

beforeAll(async () => {
  fleet = await Fleet.start({
    minions: [],
    master: { nodegroups: { front: "G@role:web and not web2" } },
    files: {
      "salt/good.sls": "one: test.succeed_with_changes",
      "salt/bad.sls": "one: test.fail_without_changes",
      "pillar/top.sls": "base: {'db*': [db]}",
      "pillar/db.sls": "tier: {name: gold}",
    },
  });
  const settings = {
    web1: { grains: { role: "web", ipv4: ["10.1.0.1"] } },
    web2: { grains: { role: "web", ipv4: ["10.2.0.1"] }, multifunc_ordered: true },
    db1: { grains: { role: "db", ipv4: ["10.2.0.2"] } },
  };
  await Promise.all(Object.entries(settings).map(([id, own]) => fleet.addMinion(id, own).start()));
}, 60_000);
afterAll(() => fleet[Symbol.asyncDispose]());

const FAILED = "ERROR: Minions returned with non-zero exit code\n";

test.each([
  [["web?"], ["web1", "web2"]],
  [
    ["-E", "(db|web)1"],
    ["db1", "web1"],
  ],
  [
    ["-L", "db1,web2"],
    ["db1", "web2"],
  ],
  [
    ["-G", "role:w*"],
    ["web1", "web2"],
  ],
  [["-P", "role:d."], ["db1"]],
  [
    ["-S", "10.2.0.0/16"],
    ["db1", "web2"],
  ],
  [["-N", "front"], ["web1"]],
  [["-I", "tier:name:gold"], ["db1"]],
  [["-J", "tier/name/g.*", "--delimiter=/"], ["db1"]],
  [
    ["-C", "( G@role:web and S@10.2.0.0/16 ) or L@db1"],
    ["db1", "web2"],
  ],
])("the target %j reaches %j, as its preview says", async (target, ids) => {
  expect(Object.keys(await fleet.results(...target, "test.ping"))).toEqual(ids);
  expect((await fleet.run(...target, "--preview-target")).stdout).toBe(ids.map((id) => `- ${id}\n`).join(""));
});

test("arguments keep their types on the way to a minion and back", async () => {
  const words = ["1", "1.0", "9007199254740993", "True", "None", "'7'", "a: b", "[1, x]", "k={2: a, 1: b}", "raw=007"];
  expect((await fleet.run("web1", "test.arg", ...words, "--no-parse=raw", "--out=raw")).stdout).toBe(
    "{'web1': {'args': (1, 1.0, 9007199254740993, True, None, '7', 'a: b', [1, 'x']), " +
      "'kwargs': {'k': {2: 'a', 1: 'b'}, 'raw': '007'}}}\n",
  );
});

test.each([
  ["nested", "web1:\n    ----------\n    role:\n        web\n"],
  ["json", '{"web1": {"role": "web"}}\n'],
  ["yaml", "web1:\n  role: web\n"],
  ["txt", "web1: {'role': 'web'}\n"],
  ["raw", "{'web1': {'role': 'web'}}\n"],
  ["quiet", ""],
])("--out=%s", async (name, stdout) => {
  expect(await fleet.run("web1", "grains.item", "role", `--out=${name}`)).toMatchObject({ status: 0, stdout });
});

test("JSON in a pipe is one object a host and line, or one document with --static", async () => {
  const { stdout } = await fleet.run("web*", "test.ping", "--out=json");
  expect(stdout.trimEnd().split("\n").sort()).toEqual(['{"web1": true}', '{"web2": true}']);
  const whole = await fleet.run("web*", "test.ping", "--out=json", "--static");
  expect(whole.stdout).toBe('{\n    "web1": true,\n    "web2": true\n}\n');
});

test.each([
  [["cmd.run", "true"], 0],
  [["cmd.run", "exit 3"], 1],
  [["cmd.run", "exit 3", "--static"], 1],
  [["test.false"], 0],
  [["test.echo"], 1],
  [["state.apply", "good"], 0],
  [["state.apply", "bad"], 1],
  [["state.apply", "absent"], 1],
])("%j exits with %d", async (words, status) => {
  expect(await fleet.run("web1", ...words)).toMatchObject({ status, stderr: status === 0 ? "" : FAILED });
});

test("-v and --show-jid write to stderr, and --summary counts the hosts", async () => {
  const shown = await fleet.run("web1", "test.ping", "--show-jid");
  expect(shown).toMatchObject({ stdout: "web1:\n    True\n", stderr: expect.stringMatching(/^jid: \d{20}\n$/) });
  const failsOnWeb2 = "test $(basename $HOST_DIR) != web2";
  const { stdout, stderr } = await fleet.run("-L", "web1,web2,gone", "cmd.run", failsOnWeb2, "-v", "--summary");
  expect(stderr).toMatch(/^Executing job with jid \d{20}\n/);
  expect(stdout).toContain("gone:\n    Minion did not return. [Not connected]");
  expect(stdout).toMatch(/targeted: 3\n.*returned: 2\n.*did not return: 1\n.*errors: 1\n.*: gone\n.*failures: web2\n/);
});

test("-t bounds the wait for a silent host, and not for a running job", async () => {
  expect(await fleet.results("-t", "2", "web1", "cmd.run", "sleep 2.5; echo done")).toEqual({ web1: "done" });
  const { process } = fleet.minion("db1");
  process.signal("SIGSTOP");
  const { status, stdout } = await fleet.run("-t", "0.3", "db1", "test.ping").finally(() => process.signal("SIGCONT"));
  expect([status, stdout]).toEqual([1, expect.stringContaining("Minion did not return. [No response]")]);
});

test("a job sent with --async is found by the jobs runners", async () => {
  const { stdout } = await fleet.run("web1", "state.apply", "good", "test=True", "--async", "--metadata={ticket: 7}");
  const [, jid] = /^Executed command with job ID: (\d{20})\n$/.exec(stdout);
  await fleet.reaches(jid, "web1", "returned");
  const job = { Function: "state.apply", Arguments: ["good", { __kwarg__: true, test: true }], Target: "web1" };
  expect(await fleet.runner("jobs.list_jobs", "search_metadata={ticket: 7}")).toMatchObject({ [jid]: job });
  expect(await fleet.runner("jobs.list_job", jid)).toMatchObject({ ...job, Result: { web1: { retcode: 0 } } });
  // A runner's name may stand in the target's place, and a state run keeps its outputter.
  expect((await fleet.run("jobs.lookup_jid", jid)).stdout).toContain("Summary for web1");
});

describe("a compound command", () => {
  test.each([
    [[",echo a"], "a"],
    [[",", "echo a,b"], "a,b"],
    [["--args-separator=@", "@echo a,b"], "a,b"],
  ])("parts its arguments at %j", async (words, echoed) => {
    expect(await fleet.results("web*", "test.ping,cmd.run", ...words)).toEqual({
      web1: { "test.ping": true, "cmd.run": echoed },
      web2: [true, echoed],
    });
  });

  test("runs every function, and fails if one does", async () => {
    const { status, json } = await fleet.run("web2", "cmd.run,no.such,test.echo", "exit 3,,text=hi", "--out=json");
    expect([status, json()]).toEqual([1, { web2: ["", "'no.such' is not available.", "hi"] }]);
  });
});

test("under Salt's names, the binary is Salt's commands", async () => {
  using links = new Scratch();
  const [program, ...script] = saltbox;
  const as = async (name, daemon, ...words) => {
    symlinkSync(program, links.path(name));
    return (await runProcess([links.path(name), ...script, "-c", daemon.configDir, ...words])).stdout;
  };
  const { master } = fleet;
  const [source, copy] = [fleet.scratch.write("motd", "Hello\n"), fleet.scratch.path("copy")];
  expect(await as("salt", master, "db1", "test.ping")).toBe("db1:\n    True\n");
  expect(await as("salt-run", master, "manage.present")).toBe("- db1\n- web1\n- web2\n");
  expect(await as("salt-key", master, "-l", "accepted")).toBe("Accepted Keys:\ndb1\nweb1\nweb2\n");
  expect(await as("salt-call", fleet.minion("db1"), "pillar.get", "tier:name")).toBe("local:\n    gold\n");
  expect(await as("salt-cp", master, "db1", source, copy)).toBe(`db1:\n    ----------\n    ${copy}:\n        True\n`);
  expect(readFileSync(copy, "utf8")).toBe("Hello\n");
  expect(await as("salt-master", master, "--help")).toStartWith("Usage: salt-master ");
  expect(await as("salt-minion", master, "--help")).toStartWith("Usage: salt-minion ");
});

describe("on a terminal", () => {
  function onTerminal(...words) {
    const screen = { text: "" };
    const child = Bun.spawn([...saltbox, "run", "-c", fleet.master.configDir, ...words], {
      env: { ...process.env, TERM: "xterm", NO_COLOR: undefined },
      terminal: { data: (_, bytes) => void Object.assign(screen, { text: screen.text + Buffer.from(bytes) }) },
    });
    const shows = (text) =>
      until(
        () => `${JSON.stringify([text, screen.text])}`,
        () => screen.text.includes(text),
      );
    return { screen, shows, exited: child.exited, [Symbol.dispose]: () => child.terminal.close() };
  }

  test("success is green and failure red, unless --no-color is given", async () => {
    using good = onTerminal("web1", "state.apply", "good");
    await good.shows("\x1b[0;32mSucceeded: 1");
    using bad = onTerminal("web1", "state.apply", "bad");
    await bad.shows("\x1b[0;31mweb1");
    using plain = onTerminal("web1", "test.ping", "--no-color");
    await plain.shows("web1:\r\n    True\r\n");
    expect(await Promise.all([good.exited, bad.exited, plain.exited])).toEqual([0, 1, 0]);
  });

  test("a line counts the hosts by status, and is erased before each result", async () => {
    const gate = fleet.scratch.path("gate");
    const waitsOnDb1 = `while [ $(basename $HOST_DIR) = db1 -a ! -e ${gate} ]; do sleep 0.05; done; echo done`;
    using run = onTerminal("*", "cmd.run", waitsOnDb1, "--no-color");
    await run.shows(" s] 1 running, 2 returned");
    fleet.scratch.write("gate", "");
    await run.shows("\r\x1b[Kdb1:\r\n    done\r\n");
    expect(await run.exited).toBe(0);
  });
});
