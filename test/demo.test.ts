// scripts/demo, as a new user runs it. Without SALTBOX_BIN it builds first, as it does for them.
import { expect, test } from "bun:test";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { runProcess, Scratch, saltbox } from "./support/binary.ts";
import { Running, until } from "./support/fleet.ts";

const DEMO = resolve(import.meta.dir, "../scripts/demo");
const BUILD_MS_MAX = 600_000;

/** A temp folder for one run of the demo. */
class Stage extends Scratch {
  readonly temp = this.path("temp folder");
  readonly env: Record<string, string> = { TMPDIR: this.temp };

  constructor() {
    super();
    mkdirSync(this.temp);
  }

  /** Has the demo run `shell` in place of each command that holds `word`. */
  intercept(word: string, shell: string) {
    const script = `#!/bin/sh\ncase "$*" in *${word}*) ${shell};; esac\nexec ${saltbox.join(" ")} "$@"\n`;
    this.env.SALTBOX_BIN = this.write("saltbox", script);
    chmodSync(this.env.SALTBOX_BIN, 0o755);
  }

  leftovers() {
    const processes = readdirSync("/proc").filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/environ`).includes(`TMPDIR=${this.temp}\0`);
      } catch {
        return false;
      }
    });
    return [...readdirSync(this.temp), ...processes];
  }
}

test("it accepts three keys, pings, runs a command, applies a state file and leaves nothing", async () => {
  using stage = new Stage();
  const { status, stdout } = await runProcess([DEMO], { env: stage.env, timeoutMs: BUILD_MS_MAX });
  expect(status).toBe(0);
  for (const id of ["web1", "web2", "db1"]) {
    expect(stdout).toContain(`Key for minion ${id} accepted.`);
    expect(stdout).toContain(`${id}:\n    True\n`);
    expect(stdout).toContain(`Summary for ${id}\n------------\nSucceeded: 2 (changed=2)`);
  }
  expect(stdout).toContain("web2:\n    Linux ");
  expect(stage.leftovers()).toEqual([]);
});

test("--keep leaves a fleet that works as it says, and stops as it says", async () => {
  using stage = new Stage();
  const { stdout } = await runProcess([DEMO, "--keep"], { env: stage.env, timeoutMs: BUILD_MS_MAX });
  const advice = stdout.slice(stdout.indexOf("# The fleet is still up"));
  const followed = await runProcess(["bash", "-O", "expand_aliases"], { stdin: advice });
  expect(followed.stderr).toBe("");
  expect(followed.stdout.match(/kernel:\n +Linux/g)).toHaveLength(3);
  expect(stage.leftovers()).toEqual([]);
});

test("a failure leaves nothing", async () => {
  using stage = new Stage();
  stage.intercept("state.apply", "exit 7");
  expect((await runProcess([DEMO, "--keep"], { env: stage.env })).status).toBe(7);
  expect(stage.leftovers()).toEqual([]);
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"])("%s in mid-job leaves nothing, not even the job", async (signal) => {
  using stage = new Stage();
  const started = stage.path("started");
  stage.intercept("uname", `set -- run web1 cmd.run 'touch ${started}; sleep 600'`);
  const demo = new Running(["setsid", DEMO], { env: stage.env });
  await until("the job to start", () => existsSync(started));
  // A terminal signals its whole foreground group.
  process.kill(-demo.pid, signal);
  expect((await demo.finished).status).not.toBe(0);
  expect(stage.leftovers()).toEqual([]);
});
