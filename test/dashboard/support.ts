// Chromium, and a tab in it that notes all that a page must never do.
import { expect } from "bun:test";
import { chromium } from "playwright-core";
import { PASSWORD } from "../api/support.ts";

export const chromiumPath = Bun.which("chromium") ?? Bun.which("chromium-browser");

export const launchChromium = () =>
  chromium.launch({
    executablePath: chromiumPath,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });

/** Chromium logs every answer that is not a success, such as the 401 before a login. */
const FAILED_REQUEST = /^Failed to load resource: (net::|.* status of (400|401|403|404|409|503))/;

/** A page in a profile of its own. Disposing of it fails the test if it met an error or reached for another origin. */
export async function openTab(browser, origin, options = {}) {
  const context = await browser.newContext({ baseURL: `${origin}/saltbox/`, ...options });
  context.setDefaultTimeout(30_000);
  const faults = [];
  await context.route(
    (url) => url.origin !== origin,
    (route) => {
      faults.push(`A request for ${route.request().url()}`);
      return route.abort();
    },
  );
  const page = await context.newPage();
  // Violations of the content security policy are among the console's errors.
  page.on(
    "console",
    (line) => line.type() === "error" && !FAILED_REQUEST.test(line.text()) && faults.push(line.text()),
  );
  page.on("pageerror", (error) => faults.push(error.stack));
  return Object.assign(page, {
    button: (name) => page.getByRole("button", { name, exact: true }),
    link: (name) => page.getByRole("link", { name }),
    heading: (name) => page.getByRole("heading", { name, exact: true, level: 1 }),
    /** Waits for the word beside the view's heading. */
    reaches: (word) => page.locator(".heading [role=status]", { hasText: word }).waitFor(),
    async logIn(user = "admin", password = PASSWORD) {
      await page.getByLabel("User name").fill(user);
      await page.getByLabel("Password", { exact: true }).fill(password);
      await page.getByLabel("Method").selectOption("sharedsecret");
      await page.keyboard.press("Enter");
    },
    async [Symbol.asyncDispose]() {
      await context.close();
      expect(faults).toEqual([]);
    },
  });
}

export async function openLoggedIn(browser, fleet, address, user = "admin") {
  const page = await openTab(browser, fleet.api.url);
  await page.goto(address);
  await page.logIn(user);
  await page.button("Log out").waitFor();
  return page;
}
