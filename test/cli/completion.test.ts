// Completion in the real shells, on a terminal, and the manual page in the real `man`.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { bashReplies, bashWords } from "../../src/cli/completion/bash-line.ts";
import { listedCommands } from "../../src/cli/dispatch.ts";
import { runProcess, runSaltbox, saltbox } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";
import { seededRandom } from "../support/random.ts";

const ODD_IDS = ["a$(>ran)", "b`>ran`", `c'd"e!f;>ran`, "d:e=f@gé"];

let fleet: Fleet;
let master: string;
beforeAll(async () => {
  fleet = await Fleet.start({ master: { nodegroups: { webs: "web*" } } });
  master = `-c ${fleet.master.configDir}`;
  for (const id of [...ODD_IDS, "e*", "--async"])
    await fleet.runner("wheel.key.gen_accept", `id_=${JSON.stringify(id)}`);
  const programs = {
    saltbox: `exec ${saltbox.join(" ")} "$@"`,
    salt: "touch ran",
    record: `printf '%s\\n' "$@" > "$HOME/next"; mv "$HOME/next" "$RECORDS/$1"`,
  };
  for (const [name, line] of Object.entries(programs))
    chmodSync(fleet.scratch.write(`bin/${name}`, `#!/bin/sh\n${line}\n`), 0o755);
});
afterAll(() => fleet[Symbol.asyncDispose]());

function missing(program) {
  if (Bun.which(program)) return false;
  console.warn(`Skipped: ${program} is not installed.`);
  return true;
}

const SHELLS = { bash: ["--norc", "-i"], zsh: ["-f", "-i"], fish: ["--no-config", "-i"] };

for (const [shell, flags] of Object.entries(SHELLS)) {
  test.skipIf(missing(shell))(`${shell} completes each kind of word, and ids stay text`, async () => {
    const cases = [
      ["saltbox runn", "runner"],
      ["saltbox call --retcode-p", "--retcode-passthrough"],
      ["saltbox call --out=ya", "--out=yaml"],
      ["saltbox call -l debu", "debug"],
      ["saltbox call --log-file=some-f", "--log-file=some-file"],
      ["saltbox call --local test.pin", "test.ping"],
      ["saltbox call state.single file.symli", "file.symlink"],
      ["salt-run jobs.lookup_j", "jobs.lookup_jid"],
      [`salt ${master} -t 5 we`, "web1"],
      [`salt ${master} 'web*' cmd.run_al`, "cmd.run_all"],
      [`salt-key ${master} -d we`, "web1"],
      ["saltbox run -c /nowhere zz", "zz"],
      ...ODD_IDS.flatMap((id) => ["", "'", '"'].map((quote) => [`salt ${master} ${quote}${id[0]}`, id])),
      [`salt ${master} d:e=`, ODD_IDS[3]],
    ];
    const script = fleet.scratch.write(`${shell}/script`, (await runSaltbox(["completion", shell])).stdout);
    const home = fleet.scratch.path(shell);
    fleet.scratch.write(`${shell}/some-file`, "");
    let screen = "";
    const child = Bun.spawn([shell, ...flags], {
      cwd: home,
      env: {
        PATH: `${fleet.scratch.path("bin")}:/usr/bin:/bin`,
        HOME: home,
        RECORDS: home,
        TERM: "dumb",
        LANG: "C.UTF-8",
      },
      terminal: { cols: 400, rows: 50, data: (_, bytes) => (screen += Buffer.from(bytes)) },
    });
    const recorded = async (name, keys) => {
      // Keys that arrive before the line editor has the terminal would be edited by the kernel.
      await until(
        () => `the line editor in:\n${screen}`,
        () => (child.terminal.localFlags & 2) === 0,
      );
      child.terminal.write(keys);
      await until(
        () => `${name} in:\n${screen}`,
        () => existsSync(`${home}/${name}`),
      );
      return readFileSync(`${home}/${name}`, "utf8").trimEnd().split("\n").at(-1);
    };
    try {
      const setUp = shell === "zsh" ? "bindkey -e; autoload compinit; compinit -u -D; " : "";
      await recorded("ready", `${setUp}source ${script}; record ready\r`);
      for (const [index, [typed, word]] of cases.entries())
        expect([typed, await recorded(index, `${typed}\t\x01record ${index} \r`)]).toEqual([typed, word]);
      expect(existsSync(`${home}/ran`)).toBe(false);
      expect(screen).not.toContain("does not exist");
    } finally {
      child.kill("SIGKILL");
      child.terminal.close();
    }
  });
}

describe("candidates", () => {
  const offered = async (line) => {
    const { stdout, stderr, status } = await runSaltbox(["complete", "--", "words", ...line.split(" ")]);
    expect({ stderr, status }).toEqual({ stderr: "", status: 0 });
    return stdout.trimEnd().split("\n").slice(1);
  };

  test("an id is offered only as a target for itself, and never as a flag", async () => {
    expect(await offered(`salt ${master} `)).toEqual([...ODD_IDS, "e[*]", "web1"]);
    expect(await offered(`salt ${master} -L web1,e`)).toEqual(["web1,e*"]);
    expect(await offered(`salt ${master} -N `)).toEqual(["webs"]);
    expect(await offered(`salt ${master} -G `)).toEqual([]);
    expect(await offered(`salt-key ${master} --accept `)).toEqual([]);
  });

  test("a master that is absent or stuck, and a line that is wrong, give nothing", async () => {
    expect(await offered(`salt --root-dir ${fleet.scratch.path("none")} ${master} `)).toEqual([]);
    expect(await offered("saltbox run --nonsense ")).toEqual([]);
    fleet.master.process.signal("SIGSTOP");
    expect(await offered(`salt ${master} `).finally(() => fleet.master.process.signal("SIGCONT"))).toEqual([]);
  });

  test("hidden commands and refused flags are left out", async () => {
    expect(await offered("saltbox ")).toEqual([...listedCommands().map(([word]) => word), "help"]);
    expect(await offered("salt-master --d")).toEqual([]);
    expect(await offered("saltbox status m")).toEqual(["master", "minion"]);
  });

  test("bash reads a quoted reply back as the same text", async () => {
    const random = seededRandom(7);
    const texts = Array.from({ length: 300 }, () =>
      Array.from({ length: 6 }, () => random.pick([..."a '\"\\$`!(){},~#*?[];&|<>=:é"])).join(""),
    ).map((text) => `x${text}x`);
    const words = texts.map((text) => {
      const quote = random.pick(["", "'", '"']);
      return quote + bashReplies([text], `salt ${quote}x`, "x")[0] + quote;
    });
    expect(bashWords(words.join(" ")).words).toEqual(texts);
    expect((await runProcess(["bash", "-c", `printf '%s\\n' ${words.join(" ")}`])).stdout).toBe(
      `${texts.join("\n")}\n`,
    );
  });
});

test.skipIf(missing("man"))("the manual page has every command and flag, and man finds no fault in it", async () => {
  const page = fleet.scratch.write("saltbox.1", (await runSaltbox(["man"])).stdout);
  const env = { MANWIDTH: "80", LC_ALL: "C.UTF-8" };
  const { stdout, stderr } = await runProcess(["man", "--warnings=w", "-l", page], { env });
  expect(stderr).toBe("");
  expect(stdout).toContain("saltbox run '*' test.ping");
  for (const [word, { load }] of listedCommands()) {
    const section = stdout.split(`\n   saltbox ${word}\n`)[1].split(/\n {0,3}\S/)[0];
    for (const { parts } of Object.values(load().default.flags))
      if (!parts.isRefused) expect(section).toContain(parts.names.at(-1));
  }
});
