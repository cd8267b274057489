// scripts/demo --cluster, as a new user runs it.
import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { runProcess, Scratch } from "./support/binary.ts";
import { postgresObstacle } from "./support/postgres.ts";

const DEMO = resolve(import.meta.dir, "../scripts/demo");

test.skipIf(Boolean(postgresObstacle))("a job outlives its master, and the kept cluster stops as it says", async () => {
  using temp = new Scratch();
  const { status, stdout, stderr } = await runProcess([DEMO, "--cluster", "--keep"], {
    env: { TMPDIR: temp.root },
    timeoutMs: 600_000,
  });
  const advice = stdout.slice(stdout.indexOf("# The fleet is still up"));
  const followed = await runProcess(["bash", "-O", "expand_aliases"], { stdin: advice });
  expect([status, followed.stderr], stderr).toEqual([0, ""]);
  const afterKill = stdout.slice(stdout.indexOf("$ kill -KILL"));
  for (const id of ["web1", "web2", "db1"])
    for (const line of [`${id}:\n    done\n`, `${id}/runs:1\n`, `${id}:\n    True\n`])
      expect(afterKill).toContain(line);
  expect(readdirSync(temp.root)).toEqual([]);
  const port = Number(/@127\.0\.0\.1:(\d+)/.exec(stdout)[1]);
  await expect(Bun.connect({ hostname: "127.0.0.1", port, socket: { data() {} } })).rejects.toThrow();
});
