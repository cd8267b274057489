// The reference pages, made from the declarations of settings, limits, functions, states and runners.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { limits } from "../../src/config/limits.ts";
import { masterKeys } from "../../src/config/master.ts";
import { minionKeys } from "../../src/config/minion.ts";
import { outputKeys } from "../../src/config/output.ts";
import type { Arg } from "../../src/value/arg.ts";
import { str } from "../../src/value/repr.ts";
import { compatibilityPage } from "./compatibility.ts";
import { code, page, table } from "./markdown.ts";
import { modulePages } from "./reference.ts";

const ROOT = resolve(import.meta.dir, "../..");

export const pathOf = (name: string) => resolve(ROOT, "docs", name);

function defaultOf({ parts }: Arg<unknown>) {
  const text = str(parts.fallback?.shown ?? "");
  return text && code(text);
}

/** A setting that both sides have may differ between them. */
function settingRow(name: string) {
  const fields = [masterKeys[name], minionKeys[name]].filter(Boolean);
  const cell = (show: (field: Arg<unknown>) => string) => {
    const [first, second = first] = fields.map(show);
    return first === second ? first : `Master: ${first}<br>Minion: ${second}`;
  };
  return [code(name), cell(({ parts }) => parts.doc), cell(({ parts }) => parts.expects), cell(defaultOf)];
}

function configurationPage() {
  const headingOf = (name: string) => {
    if (name in outputKeys) return "Output of commands";
    if (name in masterKeys) return name in minionKeys ? "Both sides" : "Master";
    return "Minion";
  };
  const groups = Map.groupBy(Object.keys({ ...masterKeys, ...minionKeys }), headingOf);
  return page(
    "Configuration",
    `Settings are YAML, in the folder that \`-c\` or \`SALT_CONFIG_DIR\` names, or else in \`/etc/saltbox\`. No file is
needed. \`saltbox minion\` and \`saltbox call\` read \`minion\`, then \`minion.d/*.conf\`, and take static grains from
\`grains\`. The master and its commands read \`master\`, then \`master.d/*.conf\`. Later files override earlier ones,
mappings are merged, and flags override all files. As in Salt, the files of a \`.d\` folder add to one another's lists.
A daemon reads its settings when it starts, and again on SIGHUP; [operations.md](operations.md#reloading) lists those that take a restart.`,
    `A key that is not listed here costs one warning when a daemon starts. Templates can still read it with
\`config.get\`. A value of the wrong type, or a file that any user can write to, is an error.`,
    ...["Master", "Minion", "Both sides", "Output of commands"].flatMap((heading) => [
      `## ${heading}`,
      table(["Key", "Meaning", "Value", "Default"], groups.get(heading).map(settingRow)),
    ]),
  );
}

const UNITS: [suffix: RegExp, steps: Record<string, number>][] = [
  [/Ms(Max|Min)?$/, { d: 86_400_000, h: 3_600_000, min: 60_000, s: 1000, ms: 1 }],
  [/Bytes(Max|Min)?$/, { GiB: 2 ** 30, MiB: 2 ** 20, KiB: 2 ** 10, bytes: 1 }],
];

function limitText(name: string) {
  const value = limits[name];
  const steps = Object.entries(UNITS.find(([suffix]) => suffix.test(name))?.[1] ?? {});
  const [unit, size] = steps.find(([, size]) => value % size === 0) ?? ["", 1];
  return `${(value / size).toLocaleString("en-US")} ${unit}`.trim();
}

/** In the source, a `//` comment is a heading, and a doc comment covers the limits up to the next one. */
function limitsPage() {
  const source = (name: string) => readFileSync(resolve(ROOT, `src/config/${name}.ts`), "utf8");
  const topics = source("limits").match(/(?<=\.\.\.)\w+/g);
  const sections = topics.flatMap((topic) =>
    source(`limits/${topic}`)
      .split(/^ {2}\/\/ /m)
      .slice(1),
  );
  const rowsOf = (section: string) =>
    Array.from(section.matchAll(/\/\*\*(.*?)\*\/\n((?: {2}\w+: [^\n]*\n)+)/gs), ([, comment, lines]) => {
      const names = lines.match(/(?<=^ {2})\w+/gm);
      const reason = comment.replace(/\s*\n\s*\*?\s*/g, " ").trim();
      return [names.map(code).join("<br>"), names.map(limitText).join("<br>"), reason];
    });
  return page(
    "Limits",
    `These sizes and deadlines are fixed in \`src/config/limits/\`. Those that an operator can change are in
[configuration.md](configuration.md).`,
    ...sections.flatMap((section) => [
      `## ${section.split("\n")[0]}`,
      table(["Limit", "Value", "What it bounds"], rowsOf(section)),
    ]),
  );
}

export const REFERENCE_PAGES = {
  "configuration.md": configurationPage,
  "limits.md": limitsPage,
  "compatibility.md": compatibilityPage,
  ...modulePages,
};
