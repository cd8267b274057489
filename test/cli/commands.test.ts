// The program as a whole: its names, its help, and how it writes and ends.
import { describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { SALT_VERSION, VERSION } from "../../src/config/version.ts";
import { runProcess, runSaltbox, Scratch, saltbox } from "../support/binary.ts";

describe("names and help", () => {
  test.each([[["--version"]], [["call", "--version"]]])("%p", async (words) => {
    expect(await runSaltbox(words)).toEqual({ status: 0, stdout: `saltbox ${VERSION}\n`, stderr: "" });
  });

  test("through a link with Salt's name it is that command, with Salt's version as the second word", async () => {
    using scratch = new Scratch();
    const [program = "", ...script] = saltbox;
    symlinkSync(program, scratch.path("salt-call"));
    const saltCall = (...words: string[]) => runProcess([scratch.path("salt-call"), ...script, ...words]);
    expect((await saltCall("--version")).stdout.split(" ").slice(0, 2)).toEqual(["salt-call", SALT_VERSION]);
    expect((await saltCall("--local", "-c", scratch.root, "test.ping")).stdout).toBe("local:\n    True\n");
  });

  test("--versions-report has Salt's line", async () => {
    expect((await runSaltbox(["-V"])).stdout).toContain(` Salt: ${SALT_VERSION}\n`);
  });

  test("help lists the commands, and a command's examples and flags", async () => {
    expect((await runSaltbox(["--help"])).stdout).toMatch(/^ {2}call \(salt-call\) +Run one function/m);
    const { status, stdout } = await runSaltbox(["call", "-t", "wrong", "-h"]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/^Usage: saltbox call .*^Examples:\n {2}saltbox call .*-c, --config-dir DIR/ms);
    expect(stdout).not.toContain("--proxyid");
  });

  test.each([
    [["cal"], "saltbox: There is no command 'cal'. Did you mean 'call'? See 'saltbox --help'.\n"],
    [["--local", "call"], "saltbox: The command comes first, before '--local'. See 'saltbox --help'.\n"],
    [
      ["call", "--locla"],
      "saltbox call: There is no flag '--locla'. Did you mean '--local'? See 'saltbox call --help'.\n",
    ],
  ])("%p is one message and status 64", async (words, stderr) => {
    expect(await runSaltbox(words)).toEqual({ status: 64, stdout: "", stderr });
  });
});

describe("writing", () => {
  const SIZE = 50_000_000;
  const bigCall = (scratch: Scratch, size: number) => {
    const command = `head -c ${size} /dev/zero | tr '\\0' x`;
    return [...saltbox, "call", "--local", "-c", scratch.root, "--out=newline_values_only", "cmd.run", command];
  };
  const shell = (script: string, argv: readonly string[]) => runProcess(["bash", "-c", script, "bash", ...argv]);

  test("50 MB arrive whole through a nonblocking pipe", async () => {
    using scratch = new Scratch();
    // dd copies nothing, but leaves the pipe nonblocking for the next writer.
    const script = 'set -o pipefail; { dd oflag=nonblock count=0 status=none; "$@"; } | wc -c';
    expect(await shell(script, bigCall(scratch, SIZE))).toEqual({ status: 0, stdout: `${SIZE + 1}\n`, stderr: "" });
  }, 60_000);

  test("a reader that leaves early causes no message, and the job keeps its status", async () => {
    using scratch = new Scratch();
    const finished = await shell('set -o pipefail; "$@" | head -c 3', bigCall(scratch, 1_000_000));
    expect(finished).toEqual({ status: 0, stdout: "xxx", stderr: "" });
  });

  test("a full disk is a failure", async () => {
    const finished = await shell('"$@" > /dev/full', [...saltbox, "--version"]);
    expect(finished).toEqual({ status: 1, stdout: "", stderr: "saltbox: Cannot write the output (ENOSPC).\n" });
  });

  test.each<[string, Record<string, string>, string[], boolean]>([
    ["has colour", {}, [], true],
    ["has none with NO_COLOR", { NO_COLOR: "1" }, [], false],
    ["has none with --no-color", {}, ["--no-color"], false],
    ["has colour when forced, despite NO_COLOR", { NO_COLOR: "1" }, ["--force-color"], true],
  ])("a terminal %s, and gets no control character of a return", async (_, env, flags, hasColor) => {
    using scratch = new Scratch();
    let shown = "";
    const closed = Promise.withResolvers();
    const child = Bun.spawn([...saltbox, "call", "--local", "-c", scratch.root, ...flags, "test.echo", '"a\\ab"'], {
      env: { ...process.env, NO_COLOR: "", ...env },
      terminal: {
        data(_terminal, bytes) {
          shown += Buffer.from(bytes);
        },
        exit: () => closed.resolve(undefined),
      },
    });
    await Promise.all([child.exited, closed.promise]);
    child.terminal?.close();
    expect(shown).toContain("a\\x07b");
    expect(shown.includes("\x1b[0;32m")).toBe(hasColor);
  });
});
