// The commands of a local user under `publisher_acl`, who has none of the master's files.
import { expect, test } from "bun:test";
import { copyFileSync } from "node:fs";
import { isRoot, runProcess, saltbox } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";

test.skipIf(!isRoot || saltbox.length > 1)("a runner is a job in their name (needs root and the binary)", async () => {
  await using fleet = await Fleet.start({ master: { publisher_acl: { nobody: [".*", { "@runner": ["jobs.*"] }] } } });
  const binary = fleet.scratch.path("saltbox");
  copyFileSync(saltbox[0], binary);
  const asNobody = (command, ...words) =>
    runProcess(
      ["setpriv", "--reuid=nobody", "--clear-groups", binary, command, "-c", fleet.master.configDir, ...words],
      { cwd: "/" },
    );

  const [jid] = /\d{20}/.exec((await asNobody("run", "--async", "web1", "test.ping")).stdout);
  const result = { status: 0, stdout: "web1:\n    True\n", stderr: "" };
  expect(await asNobody("runner", "jobs.watch", jid)).toEqual(result);
  expect(await asNobody("runner", "jobs.lookup_jid", jid)).toEqual(result);
  expect((await asNobody("runner", "fileserver.envs")).stderr).toContain("nobody may not run runner.fileserver.envs");
  const jobs = Object.values(await fleet.runner("jobs.list_jobs")).map((job) => `${job.User} ${job.Function}`);
  expect(jobs).toEqual(["nobody test.ping", "nobody runner.jobs.lookup_jid"]);
});
