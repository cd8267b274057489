// A real Prometheus scrapes a real master, and promtool judges the metrics and the example rules.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { ApiClient, startApiFleet } from "../api/support.ts";
import { runProcess } from "../support/binary.ts";
import { freePort, Running, until } from "../support/fleet.ts";

const RULES = resolve(import.meta.dir, "../../docs/examples/alerts.yml");
const CASES = resolve(import.meta.dir, "alerts.test.yml");
const { groups } = Bun.YAML.parse(readFileSync(RULES, "utf8")) as { groups };
const rules = groups.flatMap((group) => group.rules);

const isInstalled = Bun.which("prometheus") && Bun.which("promtool");
if (!isInstalled) console.warn("Skipping the tests against Prometheus: prometheus and promtool are not on PATH.");

test.skipIf(!isInstalled)("promtool passes the rules, each of which has a case", async () => {
  expect(await runProcess(["promtool", "check", "rules", "--lint-fatal", RULES])).toMatchObject({ status: 0 });
  expect(await runProcess(["promtool", "test", "rules", CASES])).toMatchObject({ status: 0 });
  const cases = readFileSync(CASES, "utf8");
  expect(rules.filter(({ alert }) => !cases.includes(`- alertname: ${alert}\n`))).toEqual([]);
});

test.skipIf(!isInstalled)("Prometheus scrapes the master, and alerts when a job dies", async () => {
  await using fleet = await startApiFleet();
  const { body } = await fleet.api.get("/metrics");
  const lint = Bun.spawnSync(["promtool", "check", "metrics"], { stdin: Buffer.from(body) });
  expect([lint.exitCode, `${lint.stdout}${lint.stderr}`]).toEqual([0, ""]);

  const config = {
    global: { scrape_interval: "1s", evaluation_interval: "1s" },
    rule_files: [RULES],
    scrape_configs: [{ job_name: "saltbox", static_configs: [{ targets: [new URL(fleet.api.url).host] }] }],
  };
  fleet.scratch.write("prometheus.yml", JSON.stringify(config));
  const address = `127.0.0.1:${freePort()}`;
  const prometheus = new Running([
    "prometheus",
    `--config.file=${fleet.scratch.path("prometheus.yml")}`,
    `--storage.tsdb.path=${fleet.scratch.path("tsdb")}`,
    `--web.listen-address=${address}`,
  ]);
  try {
    await prometheus.says("Server is ready");
    const query = async (text) =>
      (await new ApiClient(`http://${address}`).get(`/api/v1/query?query=${encodeURIComponent(text)}`)).body.data
        .result;
    await until("a scrape", async () => (await query('saltbox_hosts{state="connected"} == 1')).length > 0);

    // A rule on a series that does not exist would pass its cases, and never fire.
    for (const { expr } of rules) {
      const [selector] = /\b(?:saltbox_\w+|up)(?:\{.*?\})?/.exec(expr);
      expect([selector, (await query(selector)).length > 0]).toEqual([selector, true]);
    }
    expect(await query("ALERTS")).toEqual([]);

    const { pid } = await fleet.reaches(await fleet.submit("web1", "test.sleep", "600"), "web1", "running");
    process.kill(pid, "SIGKILL");
    await until(
      "the alert",
      async () => (await query('ALERTS{alertname="SaltboxJobsDying",alertstate="firing"}')).length,
    );
  } finally {
    await prometheus.stop("SIGKILL");
  }
});
