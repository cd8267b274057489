import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { callFunction } from "../../src/declare/function.ts";
import { isRoot } from "../support/binary.ts";
import { ScratchMinion, toDict } from "./scratch-minion.ts";

test("a shell reads the command, unless a template calls without asking for one", () => {
  using scratch = new ScratchMinion();
  const from = (caller: "state" | "template", name: string, keywords = {}) =>
    callFunction({ ...scratch.context, caller }, name, ["echo a | tr a b"], toDict(keywords));
  expect(scratch.call("cmd.run", ["echo a | tr a b"])).toBe("b");
  expect(from("state", "cmd.run")).toBe("b");
  expect(from("template", "cmd.run")).toBe("a | tr a b");
  expect(from("template", "cmd.run", { python_shell: true })).toBe("b");
  expect(from("template", "cmd.shell")).toBe("b");
  expect(scratch.call("cmd.run", [["echo", "a | tr a b"]])).toBe("a | tr a b");
});

test("the status of a command fails its job, unless it is ignored or excused", () => {
  const jobStatus = (keywords: object) => {
    using scratch = new ScratchMinion();
    scratch.call("cmd.run", ["echo known; exit 3"], keywords);
    return scratch.context.job.retcode;
  };
  expect(
    [{}, { ignore_retcode: true }, { success_retcodes: "2,3" }, { success_stdout: "known" }].map(jobStatus),
  ).toEqual([3, 0, 0, 0]);
});

test("a command that starts with an assignment is not taken for a keyword", () => {
  using scratch = new ScratchMinion();
  expect(scratch.call("cmd.run", [], { x: "1; echo $x $(pwd)", cwd: "/" })).toBe("1 /");
  expect(() => scratch.call("cmd.run", ["true"], { cwdd: "/" })).toThrow("Did you mean 'cwd'?");
});

test("the environment has the C locale, under the caller's own variables", () => {
  using scratch = new ScratchMinion();
  const show = (keywords: object) => scratch.call("cmd.run", ['echo "$LC_TIME,$LC_PAPER,$N,$PATH"'], keywords);
  expect(show({ env: [{ LC_TIME: "POSIX" }, { N: 1 }, { PATH: "/bin" }], prepend_path: "/opt" })).toBe(
    "POSIX,C,1,/opt:/bin",
  );
  expect(scratch.call("cmd.run", [["env"]], { env: { A: "b" }, clean_env: true, reset_system_locale: false })).toBe(
    "A=b",
  );
});

test("any bytes decode, and a character split between writes stays whole", () => {
  using scratch = new ScratchMinion();
  expect(scratch.call("cmd.run", ["printf '\\303'; sleep 0.05; printf '\\251\\377'"])).toBe("é\ufffd");
  expect(scratch.followed).toBe("é\ufffd");
  expect(scratch.call("cmd.run", ["printf '\\351\\200'"], { output_encoding: "cp1252" })).toBe("é€");
});

test("hidden or quiet output is not shown to a follower", () => {
  using scratch = new ScratchMinion();
  expect(scratch.call("cmd.run", ["echo secret"], { hide_output: true })).toBe("");
  expect(scratch.call("cmd.run", ["echo secret"], { output_loglevel: "quiet" })).toBe("secret");
  scratch.state("cmd.run", { name: "echo sec$1ret", hide_output: true });
  scratch.state("cmd.run", { name: "echo sho$1wn" });
  expect(scratch.followed).not.toContain("secret\n");
  expect(scratch.followed).toContain("shown\n");
});

test("a timeout gives the output so far, and fails a state unless it is ignored", () => {
  using scratch = new ScratchMinion();
  const args = { name: "echo begun; exec sleep 300", timeout: 0.3, shell: "/bin/sh" };
  expect(scratch.state("cmd.run", args)).toMatchObject({
    result: false,
    changes: { retcode: 1, stdout: "begun\nTimed out after 0.3 seconds" },
  });
  expect(scratch.state("cmd.run", { ...args, timeout: 0.01, ignore_timeout: true })).toMatchObject({ result: true });
});

test("a dry run starts nothing, and accepts a user and a folder that are yet to be made", () => {
  using scratch = new ScratchMinion();
  const name = `touch ${scratch.path("ran")}`;
  expect(scratch.state("cmd.run", { name }, true)).toMatchObject({ result: null, changes: { cmd: name } });
  expect(scratch.state("cmd.run", { name, runas: "not-yet", cwd: "/not/yet" }, true)).toMatchObject({ result: null });
  expect(existsSync(scratch.path("ran"))).toBe(false);
});

test("a background command gives its pid at once, and runs on", () => {
  using scratch = new ScratchMinion();
  const { pid } = scratch.call("cmd.run_bg", [["sleep", "300"]]) as { pid: number };
  expect(process.kill(pid)).toBe(true);
  expect(() => scratch.call("cmd.run_bg", ["true"], { timeout: 1 })).toThrow("no timeout");
});

test("a script gets each argument whole, and leaves no copy even if it cannot start", () => {
  using scratch = new ScratchMinion();
  const cwd = scratch.path("work");
  scratch.write("salt/args.sh", '#!/bin/sh\nprintf "[%s]" "$@"');
  scratch.write("salt/broken.sh", "#!/no/such/interpreter\n");
  expect(scratch.call("cmd.script", ["salt://args.sh", ["a b", "$(id)", "'"]], { cwd })).toMatchObject({
    stdout: "[a b][$(id)][']",
  });
  expect(() => scratch.call("cmd.script", ["salt://broken.sh"], { cwd, python_shell: false })).toThrow("Cannot run");
  expect(() => scratch.call("cmd.script", ["salt://none.sh"])).toThrow("salt://none.sh does not exist");
  expect(readdirSync(cwd)).toEqual([]);
  expect(scratch.call("cmd.exec_code", ["sh", 'echo "$1"'], { args: "a b" })).toBe("a b");
});

test.skipIf(!isRoot)("runas and group give that identity, also to a script (needs root)", () => {
  using scratch = new ScratchMinion();
  scratch.write("salt/who.sh", '#!/bin/sh\necho "$(id -un) $(id -gn) $USER"');
  expect(scratch.call("cmd.script", ["salt://who.sh"], { runas: "nobody", group: "daemon" })).toMatchObject({
    stdout: "nobody daemon nobody",
  });
});
