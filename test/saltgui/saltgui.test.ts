// Unmodified SaltGUI, served by the master, in Chromium. SALTGUI names its checkout; SCREENSHOTS, a folder for pictures.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { resolve } from "node:path";
import type { Browser, Page } from "playwright-core";
import { EVERYTHING, PASSWORD, startApiFleet } from "../api/support.ts";
import { launchChromium } from "../dashboard/support.ts";
import { Scratch } from "../support/binary.ts";
import { until } from "../support/fleet.ts";
import * as site from "./site.ts";

const { SALTGUI, SCREENSHOTS } = process.env;
if (!SALTGUI) console.warn("Skipping the tests of SaltGUI: set SALTGUI to a checkout of it.");

describe.skipIf(!SALTGUI)("SaltGUI", () => {
  let fleet: Awaited<ReturnType<typeof startApiFleet>>;
  let scratch: Scratch;
  let browser: Browser;
  let page: Page;
  let highstate: string;
  const faults = [];

  /** Waits until the element's visible text has all of these. */
  async function shows(selector, ...texts) {
    let text = "";
    const check = async () => {
      text = await page.locator(selector).innerText();
      return texts.every((each) => text.includes(each));
    };
    try {
      await until(() => `${texts.join(" and ")} in:\n${text}\n${faults.join("\n")}`, check);
    } finally {
      if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/${selector.slice(1)}.png` });
    }
    expect(faults.splice(0)).toEqual([]);
    return text;
  }

  async function open(name, query = "") {
    await page.goto("about:blank");
    await page.goto(`${fleet.api.url}/${query}#${name}`);
  }

  async function run(target, command) {
    await page.fill("#target", target);
    await page.fill("#command", command);
    await page.click("#run-command");
  }

  beforeAll(async () => {
    scratch = new Scratch();
    const root = resolve(SALTGUI, "saltgui");
    scratch.write("users", `alice:${PASSWORD}\n`);
    chmodSync(scratch.path("users"), 0o600);
    fleet = await startApiFleet({
      ...site,
      master: { ...site.master, external_auth: { file: { "^filename": scratch.path("users"), alice: EVERYTHING } } },
      minions: ["web1", "db1"],
      rest: { app: `${root}/index.html`, static: `${root}/static`, static_path: "/static" },
    });
    highstate = await fleet.submit("*", "state.apply");
    await Promise.all(["web1", "db1"].map((id) => fleet.reaches(highstate, id, "returned")));
    browser = await launchChromium();
    page = await browser.newPage({ viewport: { width: 1400, height: 700 } });
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
    page.on("response", (response) => {
      // It looks for optional files of the site's own, such as a message of the day.
      if (response.status() < 400 || /\/static\/[\w-]+\.(?:txt|html)$/.test(response.url())) return;
      faults.push(`${response.status()} for ${response.url()} ${response.request().postData()}`);
    });
  });

  afterAll(async () => {
    await browser?.close();
    await fleet?.[Symbol.asyncDispose]();
    scratch?.[Symbol.dispose]();
  });

  test("logs in, and lists the minions", async () => {
    await page.goto(fleet.api.url);
    await page.fill("#username", "alice");
    await page.fill("#password", PASSWORD);
    await page.selectOption("#page-login select", "file");
    await page.click("#login-button");
    await shows("#page-minions", "web1", "db1", "3006.16", "2 minions");
  });

  test.each([
    ["keys", "", ["web1", "accepted", "2 accepted keys"]],
    ["jobs", "", ["state.apply", "done"]],
    ["grains", "", ["r12", "2 minions"]],
    ["grains-minion", "?minionid=web1", ["rack", "r12"]],
    ["pillars", "", ["2 pillars"]],
    ["pillars-minion", "?minionid=web1", ["oslo", "db_password"]],
    ["schedules", "", ["1 schedule"]],
    ["schedules-minion", "?minionid=web1", ["nightly", "test.echo"]],
    ["beacons", "", ["1 beacon"]],
    ["beacons-minion", "?minionid=web1", ["memusage", '{ "memusage": ']],
    ["mine", "", ["1 function"]],
    ["mine-minion", "?minionid=web1", ["test.echo", "mined"]],
    ["nodegroups", "", ["front", "web1"]],
    ["highstate", "", ["web1", "state.apply"]],
    ["orchestrations", "", ["deploy", "roll-out"]],
    ["templates", "", ["How long it has been up"]],
    ["reactors", "", ["site/deploy"]],
    ["issues", "", ["No issues"]],
    ["options", "", ["alice", "CherryPy"]],
  ])("shows the page %s", async (name, query, texts) => {
    await open(name, query);
    await shows(`#page-${name}`, ...texts);
  });

  test("follows events", async () => {
    await open("events");
    await page.getByText("⯈").filter({ visible: true }).first().click();
    await shows("#page-events", "salt/beacon/web1/memusage");
  });

  test("shows a job's states", async () => {
    await open("job", `?id=${highstate}`);
    await shows("#page-job", "web1", "greeting", "2 successes");
  });

  test("sends a schedule back as it was listed", async () => {
    await open("schedules-minion", "?minionid=web1");
    await page.click("#page-schedules-minion td.schedule-name");
    await run("web1", (await page.inputValue("#command")).replace("hours=24", "hours=12"));
    await shows("#popup-output", "Modified the job nightly");
    const { web1 } = await fleet.results("web1", "schedule.list", "return_yaml=False");
    expect(web1.nightly).toMatchObject({ hours: 12, args: ["hello"] });
  });

  test("runs a command, a runner and a wheel function", async () => {
    await open("keys");
    await page.click("#button-manual-run");
    await run("web1", 'cmd.run "echo $((6 * 7))"');
    await shows("#popup-output", "web1", "42");
    await run("", "runners.state.orchestrate deploy");
    await shows("#popup-output", "roll-out", "greeting");
    await run(
      "",
      'runners.state.orchestrate_single kwarg={"fun":"salt.state","name":"one-step","tgt":"web*","sls":"motd"}',
    );
    await shows("#popup-output", "one-step", "greeting");
    await run("db1", "wheel.key.reject include_accepted=true");
    await shows("#page-keys", "1 rejected key");
  });
});
