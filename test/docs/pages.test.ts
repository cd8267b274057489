// The generated pages say what the code declares.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { limits } from "../../src/config/limits.ts";
import { pathOf, REFERENCE_PAGES } from "./pages.ts";

test.each(Object.keys(REFERENCE_PAGES))("docs/%s is up to date", (name) => {
  const advice = `docs/${name} is stale. Run scripts/docs, and commit what it writes.`;
  expect(readFileSync(pathOf(name), "utf8"), advice).toBe(REFERENCE_PAGES[name]());
});

test("every limit is on its page", () => {
  const page = REFERENCE_PAGES["limits.md"]();
  expect(Object.keys(limits).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
