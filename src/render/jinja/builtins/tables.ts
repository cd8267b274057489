// Jinja's own filters, tests and globals. `max`, `min`, `tojson` and `unique` are absent, since Salt replaces them.
import type { Callable, Table } from "../environment.ts";
import { COLLECTION_FILTERS } from "./collection-filters.ts";
import { GLOBALS } from "./globals.ts";
import { NUMBER_FILTERS } from "./number-filters.ts";
import { TESTS } from "./tests.ts";
import { TEXT_FILTERS } from "./text-filters.ts";

type Group<T> = Readonly<Record<string, T>>;

/** A group is loaded only when the ones before it lack the name. */
const table = <T>(...groups: (() => Group<T>)[]): Table<T> => ({
  get: (name) => groups.find((group) => Object.hasOwn(group(), name))?.()[name],
  keys: () => groups.flatMap((group) => Object.keys(group())),
});

const webFilters = (): typeof import("./web-filters.ts") => require("./web-filters.ts");
const layoutFilters = (): typeof import("./layout-filters.ts") => require("./layout-filters.ts");

export const BUILTIN = {
  filter: table<Callable>(
    () => TEXT_FILTERS,
    () => COLLECTION_FILTERS,
    () => NUMBER_FILTERS,
    () => layoutFilters().LAYOUT_FILTERS,
    () => webFilters().WEB_FILTERS,
  ),
  test: table(() => TESTS),
  global: table(() => GLOBALS),
};
