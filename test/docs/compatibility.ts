// The page that compares what saltbox declares with the counts in usage.tsv.
import { readFileSync } from "node:fs";
import { registry } from "../../src/modules/registry.ts";
import { code, page, table } from "./markdown.ts";

const [, ...lines] = readFileSync(`${import.meta.dir}/usage.tsv`, "utf8")
  .trimEnd()
  .split("\n");

const usage = lines.map((line) => {
  const [kind, name, trees, uses] = line.split("\t");
  return { kind, name, trees: Number(trees), uses: Number(uses) };
});

const usesOf = (entries: typeof usage) => entries.reduce((sum, { uses }) => sum + uses, 0);

const count = (number: number) => number.toLocaleString("en-US");

function coverage(title: string, kind: string, find: (name: string) => unknown) {
  const all = usage.filter((entry) => entry.kind === kind);
  const covered = all.filter(({ name }) => find(name));
  // Rounded down, so that the page never claims more than is there.
  const share = (Math.floor((usesOf(covered) / usesOf(all)) * 1000) / 10).toFixed(1);
  const missing = all.filter((entry) => !covered.includes(entry));
  const modules = [...Map.groupBy(missing, ({ name }) => name.split(".")[0])];
  const rows = modules
    .sort(([, a], [, b]) => usesOf(b) - usesOf(a))
    .map(([module, entries]) => [
      code(module),
      count(usesOf(entries)),
      entries.map(({ name, trees }) => `${code(name.slice(module.length + 1))} (${trees})`).join(", "),
    ]);
  return {
    summary: [
      title,
      `${share}%`,
      `${count(usesOf(covered))} of ${count(usesOf(all))}`,
      `${covered.length} of ${all.length}`,
    ],
    missing: table(["Module", "Uses", "Missing (trees that use it)"], rows),
  };
}

export function compatibilityPage() {
  const states = coverage("State functions", "state", registry.findState);
  const functions = coverage("Functions called from templates", "function", registry.findFunction);
  return page(
    "Compatibility with real state trees",
    table(["", "Share of uses covered", "Uses", "Names"], [states.summary, functions.summary]),
    `The uses are a static count over 41 public trees, kept in \`test/docs/usage.tsv\`. The trees' own modules and names
computed at render time are not counted. A use is covered if saltbox has a state or function of that name, whatever its
arguments: the [reference](functions.md) lists the ones that are refused, and [differences.md](differences.md) what
behaves differently.`,
    `\`saltbox lint FOLDER\` lists what your own tree needs and saltbox lacks. An [extension](extensions.md) can supply it.`,
    "## Missing states",
    states.missing,
    "## Missing functions",
    functions.missing,
  );
}
