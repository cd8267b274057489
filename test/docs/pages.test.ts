// The pages say what the code declares.

import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { limits } from "../../src/config/limits.ts";
import { FIXED } from "../../src/config/reloadable.ts";
import { MIGRATIONS } from "../../src/store/sqlite/schema.ts";
import { pathOf, REFERENCE_PAGES } from "./pages.ts";

test.each(Object.keys(REFERENCE_PAGES))("docs/%s is up to date", (name) => {
  const advice = `docs/${name} is stale. Run scripts/docs, and commit what it writes.`;
  expect(readFileSync(pathOf(name), "utf8"), advice).toBe(REFERENCE_PAGES[name]());
});

test("every limit is on its page", () => {
  const page = REFERENCE_PAGES["limits.md"]();
  expect(Object.keys(limits).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

test("the page on operations has the settings that need a restart, and the store's format", () => {
  const page = readFileSync(pathOf("operations.md"), "utf8");
  const table = /until a restart.*?Every other setting/s.exec(page)?.[0] ?? "";
  expect(Array.from(table.matchAll(/`(\w+)`/g), ([, key]) => key).sort()).toEqual([...FIXED].sort());
  expect(page).toContain(`| The embedded store | ${MIGRATIONS.length} |`);
});
