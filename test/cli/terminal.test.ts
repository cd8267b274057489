// Whatever a host sends, by any path, reaches a terminal as text.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { outputterNames } from "../../src/cli/output/index.ts";
import { Logger } from "../../src/host/log.ts";
import { saltbox } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";

/** A title, a colour, a cleared screen in both spellings, a step back, a return, and two reversals. */
const HOSTILE = "<\x1b]0;t\x07\x1b[41m\x1b[2J\x9b2J\b\rx\x7f\u202e\u2067>MARK";
const CONTROLS = /(?![\t\n]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
// biome-ignore lint/suspicious/noControlCharactersInRegex: saltbox's own colours and progress line
const OWN = /\x1b\[0;(?:1;)?(?:0|3\d)m|\r\x1b\[K/g;
/** In YAML, which takes none of them as it is. */
const QUOTED = JSON.stringify(HOSTILE).replace(
  /[^ -~]/g,
  (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`,
);

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({
    files: {
      hostile: HOSTILE,
      "salt/odd.sls": `odd:\n  test.configurable_test_state:\n    - name: ${QUOTED}\n    - comment: ${QUOTED}\n    - warnings: ${QUOTED}\n    - result: False\n`,
      "salt/orch.sls": "step:\n  salt.state:\n    - tgt: web1\n    - sls: odd\n",
      "web1/etc/grains": `odd:\n  ${QUOTED}: ${QUOTED}\n`,
    },
  });
});
afterAll(() => fleet[Symbol.asyncDispose]());

function onTerminal([command, ...words], script = 'exec "$@"') {
  const chunks = [];
  const { configDir } = command === "call" ? fleet.minion("web1") : fleet.master;
  const child = Bun.spawn(["sh", "-c", script, "sh", ...saltbox, command, "-c", configDir, ...words], {
    env: { ...process.env, NO_COLOR: "" },
    terminal: { data: (_, bytes) => void chunks.push(Buffer.from(bytes)) },
  });
  const screen = () => Buffer.concat(chunks).toString();
  async function check() {
    await child.exited;
    await until(
      () => `the host's text in: ${screen()}`,
      () => screen().includes("MARK"),
      10_000,
    );
    child.terminal.close();
    expect(screen().replace(OWN, "").match(CONTROLS)).toBeNull();
    return screen();
  }
  return { screen, check };
}

test.each(outputterNames().filter((name) => name !== "quiet"))("grains, by the outputter %s", async (name) => {
  await onTerminal(["run", "web1", "grains.get", "odd", `--out=${name}`]).check();
});

test.each([
  "run web1 state.apply odd --follow --state-summary",
  "run web1 state.apply odd --state-output=terse",
  "run web1 grains.get odd --out-file=/dev/stdout",
  "runner cache.grains web1",
  "runner state.orchestrate orch",
  "call state.apply odd -l debug --log-format=json",
])("%s", async (line) => {
  await onTerminal(line.split(" ")).check();
});

test("a summary beside a chosen outputter shows no colour as text", async () => {
  const screen = await onTerminal(["run", "web1", "state.apply", "odd", "--state-summary", "--out=json"]).check();
  expect(screen).not.toContain("\\x1b[0;");
});

test.each(['exec "$@"', '"$@" 2>&1 | cat'])("live output and keys, by %s", async (script) => {
  const command = `cat ${fleet.scratch.path("hostile")}`;
  await onTerminal(["run", "web1", "cmd.run,grains.get", command, ",", "odd", "--follow"], script).check();
});

test("an event's data; a tag cannot hold such text", async () => {
  expect((await fleet.minion("web1").call("event.send", `odd${HOSTILE}`)).status).not.toBe(0);
  const listener = onTerminal(["runner", "state.event", "odd*", "count=1"]);
  await until("an event", async () => {
    await fleet.minion("web1").call("event.send", "odd", `{a: ${QUOTED}}`);
    return listener.screen();
  });
  await listener.check();
});

test("the last words of a job that died", async () => {
  await onTerminal([
    "run",
    "web1",
    "cmd.run",
    `cat ${fleet.scratch.path("hostile")} >/proc/$PPID/fd/2; kill -9 $PPID`,
  ]).check();
  for (const daemon of [fleet.master, fleet.minion("web1")]) expect(daemon.process.stderr.match(CONTROLS)).toBeNull();
});

test.each(["text", "json"])("a line of a %s log", (format) => {
  let line = "";
  new Logger("info", format, (written) => (line = written)).info(`${HOSTILE}\r\n`, { cause: HOSTILE });
  expect(line.match(/[\p{Cc}\u202e\u2067]/gu)).toEqual(["\n"]);
  if (format === "json") expect(JSON.parse(line).cause).toBe(HOSTILE);
});
