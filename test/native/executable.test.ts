// The built executable runs as root in any folder, so it must take no code from there or from its environment.
import { describe, expect, test } from "bun:test";
import { runSaltbox, Scratch } from "../support/binary.ts";

describe.skipIf(!process.env.SALTBOX_BIN)("the executable (needs SALTBOX_BIN)", () => {
  const folder = () =>
    new Scratch({
      "foreign.js": 'console.log("foreign", "code")',
      "bunfig.toml": 'preload = ["./foreign.js"]',
      ".env": "FROM_DOTENV=read",
    });

  test("reads neither bunfig.toml nor .env", async () => {
    using scratch = folder();
    scratch.write("minion", `root_dir: ${scratch.root}`);
    const words = ["call", "--local", "-c", scratch.root, "--out=txt", "cmd.run", "echo [$FROM_DOTENV]"];
    expect(await runSaltbox(words, { cwd: scratch.root })).toMatchObject({ status: 0, stdout: "local: []\n" });
  });

  test.each([
    ["BUN_OPTIONS", "--preload ./foreign.js"],
    ["BUN_OPTIONS", "--import ./foreign.js"],
    ["BUN_OPTIONS", "--require ./foreign.js"],
    ["BUN_OPTIONS", `--eval "console.log('foreign','code')"`],
    ["BUN_INSPECT_PRELOAD", "./foreign.js"],
    ["BUN_OPTIONS", "--config=bunfig.toml"],
    ["NODE_OPTIONS", "--require ./foreign.js"],
    ["BUN_BE_BUN", "1"],
  ])("runs no foreign code with %s=%s", async (name, value) => {
    using scratch = folder();
    const { stdout } = await runSaltbox(["./foreign.js"], { cwd: scratch.root, env: { [name]: value } });
    expect(stdout).not.toContain("foreign code");
  });
});
