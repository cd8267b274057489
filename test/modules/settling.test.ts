// Every state goes through `expectConvergence` in some test, unless it is excused here.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { compileFnmatch } from "../../src/formats/fnmatch.ts";
import { registry } from "../../src/modules/registry.ts";

/** Names or globs, by the reason why the check cannot be made. */
const EXCUSED = {
  "It acts every time that it runs": "cmd.* event.* module.* salt.* iptables.flush nftables.flush",
  "It only checks or reports, and never changes the host": "file.exists file.missing grains.exists http.* test.*",
  "It changes only the job's own process": "environ.setenv",
  "It is another name for one that is checked": "virtualenv.manage",
  "Its tool cannot run here, and the stub keeps no state": "docker_image.present selinux.boolean selinux.*_policy_*",
  "It restarts the minion, so test/upgrade checks it on a fleet": "saltbox.installed",
  "It only gathers text for another state": "file.accumulated",
};

const patterns = Object.values(EXCUSED).flatMap((names) => names.split(" "));

const checked = new Set(
  [...new Bun.Glob("**/*.ts").scanSync({ cwd: `${import.meta.dir}/..`, absolute: true })].flatMap((path) =>
    Array.from(readFileSync(path, "utf8").matchAll(/expectConvergence\(\s*[^,]+,\s*"([\w.]+)"/g), ([, name]) => name),
  ),
);

const unchecked = registry.stateNames().filter((name) => !checked.has(name));

test("every state is checked for convergence, or excused", () => {
  expect(unchecked.filter((name) => !patterns.some((pattern) => compileFnmatch(pattern)(name)))).toEqual([]);
});

test("every excuse is needed", () => {
  expect(patterns.filter((pattern) => !unchecked.some(compileFnmatch(pattern)))).toEqual([]);
});
