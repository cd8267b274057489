// Salt's filters and tests by name. A group loads when a template first uses one of its names.
import type { RenderHost } from "../../host.ts";
import type { Callable, Table } from "../../jinja/index.ts";
import { functionCaller } from "../functions.ts";

export type Group = Readonly<Record<string, Callable>>;

/** Each group's file, and the names that it exports. */
type Index = readonly (readonly [load: () => Group, names: string])[];

export const FILTER_INDEX: Index = [];

export const TEST_INDEX: Index = [];

function lazyTable(index: Index): Table<Callable> {
  let loaders: Map<string, () => Group> | undefined;
  const byName = () => {
    loaders ??= new Map(index.flatMap(([load, names]) => names.split(/\s+/).map((name) => [name, load] as const)));
    return loaders;
  };
  return { get: (name) => byName().get(name)?.()[name], keys: () => byName().keys() };
}

const filters = lazyTable(FILTER_INDEX);

/** Filters that reach outside are execution functions, so that whatever guards those guards them too. */
const FUNCTION_FILTERS = new Map([
  ["http_query", "http.query"],
  ["dns_check", "network.dns_check"],
]);

export const saltFilters = (host: RenderHost): Table<Callable> => ({
  get(name) {
    const fun = FUNCTION_FILTERS.get(name);
    return fun ? functionCaller(host, fun) : filters.get(name);
  },
  keys: () => [...filters.keys(), ...FUNCTION_FILTERS.keys()],
});

export const saltTests = lazyTable(TEST_INDEX);
