// An operator's sessions in Chromium, against a real master and minions.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import type { Browser } from "playwright-core";
import { restartWithWeb, startApiFleet } from "../api/support.ts";
import { until } from "../support/fleet.ts";
import { chromiumPath, launchChromium, openLoggedIn, openTab } from "./support.ts";

const HOSTILE_ID = `<b>"x'#?%41&`;
const MARKUP = `<img src="/marked" onerror="document.title='run'"><script>document.title='run'</script>`;

const files = {
  "salt/app.sls": `
{% set home = salt['environ.get']('HOST_DIR') %}
settings:
  file.managed:
    - name: {{ home }}/app.conf
    - contents: "port = 8080"
gate:
  cmd.run:
    - name: until test -e {{ home }}/../go; do sleep 0.05; done
health:
  cmd.run:
    - name: test ! -e {{ home }}/broken
`,
  "salt/deploy.sls": `
greet:
  salt.function: [{name: test.echo}, {tgt: web1}, {arg: [hello]}]
finish:
  salt.function: [{name: test.ping}, {tgt: nowhere}]
`,
  "web1/app.conf": "port = 80\n",
  "web2/broken": "",
};

describe.skipIf(!chromiumPath)("the dashboard (needs chromium)", () => {
  let browser: Browser;
  let fleet: Awaited<ReturnType<typeof startApiFleet>>;

  beforeAll(async () => {
    const users = { limited: [{ web1: ["test.ping"] }] };
    [browser, fleet] = await Promise.all([
      launchChromium(),
      startApiFleet({ minions: [], files, users, master: { auto_accept: false } }),
    ]);
    await enrol("web1");
  });

  afterAll(() => Promise.all([browser?.close(), fleet?.[Symbol.asyncDispose]()]));

  async function enrol(name, settings = {}) {
    const started = fleet.addMinion(name, settings).spawn();
    const id = settings.id ?? name;
    await until(`the key of ${id}`, async () => (await fleet.key("--out=json")).json().minions_pre.includes(id));
    await fleet.key("--yes", "--accept-all");
    await until(`${id} to connect`, async () => (await fleet.runner("manage.up")).includes(id));
    return started;
  }

  test("log in, accept a key, run a state, watch it finish, open a diff and retry the failed host", async () => {
    await using page = await openTab(browser, fleet.api.url);
    await page.goto("#/keys");
    await page.logIn("admin", "wrong");
    await page.getByRole("alert").getByText("refused").waitFor();
    await page.logIn();
    await page.heading("Keys").waitFor();

    const minion = fleet.addMinion("web2").spawn();
    await page.button("Accept web2").click();
    await minion.says(await page.getByRole("dialog").locator("pre").textContent());
    await page.button("Accept key").click();
    await page.link("Fleet").click();
    await page.getByRole("row", { name: /^web2 Connected/ }).waitFor();

    await page.link(/^Run$/).click();
    await page.getByLabel("Target").fill("web*");
    await page.getByLabel("Command").fill("state.apply app");
    await page.button("Run on 2 hosts").waitFor();
    expect(await page.locator(".matches li").allTextContents()).toEqual(["web1", "web2"]);
    await page.button("Dry run").click();
    await page.reaches("Succeeded");
    await page.link(/^web1 .*3 would change/).waitFor();
    expect(readFileSync(fleet.scratch.path("web1/app.conf"), "utf8")).toBe("port = 80\n");

    await page.link("Run for real").click();
    await page.button("Run on 2 hosts").click();
    await page.link("Running 2").waitFor();
    fleet.scratch.write("go", "");
    await page.reaches("Failed");
    expect(await page.locator(".tile b").allTextContents()).toEqual(["web2", "web1"]);

    await page.link(/^web1 Succeeded/).click();
    await page.reload();
    expect(await page.locator(".diff .removed").textContent()).toBe("-port = 80\n");
    expect(await page.locator(".diff .added").textContent()).toBe("+port = 8080\n");
    expect(await page.getByRole("region", { name: "Where the time went" }).getByRole("listitem").count()).toBe(3);

    await page.goBack();
    await page.link(/^web2 Failed/).click();
    await page.locator("summary").first().waitFor();
    expect(await page.locator("summary b").allTextContents()).toEqual(["health", "settings", "gate"]);
    await Bun.file(fleet.scratch.path("web2/broken")).delete();
    await page.button("Retry on 1 host").click();
    await page.button("Retry").click();
    await page.reaches("Succeeded");
    expect(await page.locator(".tile b").allTextContents()).toEqual(["web2"]);

    await page.button("Log out").click();
    await page.button("Log in").waitFor();
    await page.reload();
    await page.button("Log in").waitFor();
  });

  test("a job is run, found and cancelled by keyboard alone", async () => {
    await using page = await openLoggedIn(browser, fleet, "#/run");
    const tabTo = async (control) => {
      await control.waitFor();
      for (let presses = 0; !(await control.evaluate((each) => each.matches(":focus"))); presses++) {
        expect(presses).toBeLessThan(30);
        await page.keyboard.press("Tab");
      }
      expect(await control.evaluate((each) => getComputedStyle(each).outlineStyle)).toBe("solid");
    };
    const choose = (control) => tabTo(control).then(() => page.keyboard.press("Enter"));
    await choose(page.button("Skip to content"));
    await page.keyboard.press("Tab");
    await page.keyboard.type("web1");
    await tabTo(page.getByLabel("Command"));
    await page.keyboard.type("test.sleep 600");
    await choose(page.button("Run on 1 host"));
    await page.link(/^web1 Running/).waitFor();

    await choose(page.getByLabel("Breadcrumb").getByRole("link"));
    await page.heading("Jobs").waitFor();
    await page.keyboard.type("/sleep");
    await page.waitForURL(/#\/jobs\?search=sleep$/);
    await choose(page.link("test.sleep 600"));
    await choose(page.button("Cancel job"));
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await choose(page.button("Cancel job"));
    await choose(page.button("Cancel the job"));
    await page.reaches("Cancelled");
  });

  test("an orchestration is a tree of its steps and their jobs", async () => {
    await using page = await openLoggedIn(browser, fleet, "#/run");
    await page.getByLabel("Command").fill("runner.state.orchestrate deploy");
    await page.button("Run on the master").click();
    await page.reaches("Failed");
    await page.locator(".tree > li", { hasText: /^Failed\s*finish/ }).waitFor();
    expect(await page.button(/^Retry/).count()).toBe(0);
    await page.locator(".tree > li", { hasText: "greet" }).getByRole("link", { name: "test.echo hello" }).click();
    await page.link(/^web1 Succeeded/).click();
    expect(await page.locator("pre").textContent()).toBe("hello");
  });

  test("schedules are listed, and events are shown as they come", async () => {
    await fleet.runner("schedule.add", "census", "function=manage.up", "hours=6");
    await fleet.run("web1", "schedule.add", "nightly", "function=test.ping", "hours=24");
    await using page = await openLoggedIn(browser, fleet, "#/schedules");
    await page.locator("summary", { hasText: "census" }).waitFor();
    await page.getByRole("textbox", { name: "Host" }).fill("web1");
    await page.button("Show").click();
    await page.locator("summary", { hasText: "nightly" }).waitFor();

    const listening = page.waitForResponse(/live\?tag=/);
    await page.goto("#/events?tag=shop");
    await listening;
    await until("the event to show", async () => {
      await fleet.run("web1", "event.send", "shop/opened", "till=3");
      return page.locator("summary").count();
    });
    expect((await page.locator("summary code").allTextContents()).filter((tag) => tag !== "shop/opened")).toEqual([]);
    await page.locator("summary").first().click();
    await page.getByText("till: 3").waitFor();
    await page.button("Resume").waitFor();
  });

  test("a user is offered only what they may do, and is told of a refusal", async () => {
    await using page = await openLoggedIn(browser, fleet, "#/fleet", "limited");
    await page.link("web1").click();
    await page.link("Run here").click();
    await page.getByLabel("Command").fill("cmd.run id");
    await page.button("Run on 1 host").click();
    expect(await page.getByRole("alert").textContent()).toContain("cmd.run");
    expect(await page.link("Keys").count()).toBe(0);
  });

  test("a host's id, grains and returns stay text", async () => {
    const minion = await enrol("odd", { id: HOSTILE_ID, grains: { os: MARKUP } });
    const state = { [MARKUP]: { "file.managed": [{ name: fleet.scratch.write("page", "") }, { contents: MARKUP }] } };
    await fleet.run("-L", HOSTILE_ID, "state.high", JSON.stringify(state));
    await fleet.run("-L", HOSTILE_ID, "test.echo", MARKUP);
    await using page = await openLoggedIn(browser, fleet, "#/fleet");
    const shows = async (selector) => {
      await page.locator(selector, { hasText: MARKUP }).first().waitFor();
      expect(await page.locator("main img, main script").count()).toBe(0);
    };
    await page.getByLabel("Search hosts").fill(HOSTILE_ID);
    await page.reaches("1 of");
    await page.reload();
    await shows("td");
    await page.link(HOSTILE_ID).click();
    await page.reload();
    await page.heading(HOSTILE_ID).waitFor();
    await page.getByText("Grains").click();
    await page.locator("pre", { hasText: "<img" }).waitFor();
    await page.link("test.echo").click();
    await shows("pre");
    await page.goBack();
    await page.link("state.high").click();
    for (const selector of ["summary", ".diff .added", ".chart li"]) await shows(selector);
    expect(await page.title()).toBe(`${HOSTILE_ID} · saltbox`);

    for (const address of ["#/%", "#/constructor?offset=-1"]) {
      await page.goto(address);
      await page.heading("Not found").waitFor();
    }
    await page.goto("#/jobs/20200101000000000000");
    await page.getByRole("alert").getByText("There is no job").waitFor();
    await minion.stop();
  });

  test("the theme follows the system until one is chosen", async () => {
    await using page = await openLoggedIn(browser, fleet, "#/fleet");
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await background()).not.toBe(light);
    await page.getByLabel("Theme").selectOption("light");
    await page.reload();
    expect(await page.getByLabel("Theme").inputValue()).toBe("light");
    expect(await background()).toBe(light);
  });

  test("a job on 10,000 hosts is paged, with its one failure first", async () => {
    const jid = await fleet.submit("web1", "test.ping");
    const real = (await (await fleet.api.logIn()).get(`/saltbox/data/job?jid=${jid}`)).body;
    const hosts = Array.from({ length: 10_000 }, (_, n) => ({ id: `host${n}`, status: n === 7777 ? "failed" : "ok" }));
    await using page = await openLoggedIn(browser, fleet, "#/jobs");
    await page.route(/data\/job\?/, (route) => route.fulfill({ json: { ...real, hosts } }));
    await page.goto(`#/jobs/${jid}`);
    expect(await page.locator(".tile b").first().textContent()).toBe("host7777");
    expect(await page.locator(".tile").count()).toBe(240);
    await page.link("Next").click();
    await page.getByText("241–480 of 10,000").waitFor();
    await page.getByRole("searchbox").fill("host9999");
    await page.link(/^host9999/).waitFor();
  });

  test("the page says when it has lost the master, and recovers by itself", async () => {
    await using page = await openLoggedIn(browser, fleet, "#/jobs");
    const lost = page.getByRole("alert").getByText("Lost the master");
    await fleet.run("web1", "test.echo", "before");
    await page.link("test.echo before").waitFor();

    // A frozen master closes nothing, so only its silence tells.
    fleet.master.process.signal("SIGSTOP");
    await lost.waitFor();
    fleet.master.process.signal("SIGCONT");
    await lost.waitFor({ state: "detached" });

    await fleet.master.stop();
    await lost.waitFor();
    expect(await page.link("test.echo before").count()).toBe(1);
    await fleet.master.start();
    await fleet.submit("web1", "test.echo", "after");
    await page.link("test.echo after").waitFor();
    expect(await lost.count()).toBe(0);
  });

  test("the link of --web logs in, and a login that ends leads back to the login page", async () => {
    const link = await restartWithWeb(fleet);
    await using page = await openTab(browser, new URL(link).origin);
    await page.goto(link);
    await page.link("web1").waitFor();
    await page.evaluate(() => fetch("/logout", { method: "POST" }).then(({ ok }) => ok));
    await page.getByText("Your login has ended").waitFor();
  });
});
