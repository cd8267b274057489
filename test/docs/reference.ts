// The index of states, functions and runners, and a page for each group of modules.
import { argumentSummaries, type Declaration } from "../../src/declare/describe.ts";
import { registry } from "../../src/modules/registry.ts";
import { findRunner, runnerNames } from "../../src/runners/registry.ts";
import { repr } from "../../src/value/repr.ts";
import { code, page, table } from "./markdown.ts";

/** A module belongs to the first group whose pattern fits its name. */
const GROUPS = [
  ["Files", /^(acl|archive|cp|file|ini|rsync|temp)$/],
  ["Commands", /^(cmd|environ|event|http|module|test)$/],
  ["Packages", /^(alternatives|debconf|gem|npm|pip|pkg|pkgrepo|virtualenv)$/],
  ["Services", /^(cron|service|supervisord)$/],
  ["Accounts", /^(alias|aliases|group|shadow|ssh.*|user)$/],
  ["Network", /^(dig|dnsutil|firewalld|hosts?|iptables|netaddress|network|nftables)$/],
  ["System", /^(disk|kmod|locale|mount|ps|selinux|status|sysctl|system|timezone)$/],
  ["Data", /^(config|data|defaults|grains|hashutil|log|match|mine|pillar|random|sdb|slsutil)$/],
  ["Minion", /^(beacons?|minion|publish|salt|saltutil|schedule|state|sys)$/],
  ["Applications", /./],
] as const;

const moduleOf = (name: string) => name.split(".")[0];

const modulesOf = (names: string[]) => [...new Set(names.map(moduleOf))].sort();

const pageOf = (title: string) => `reference/${title.toLowerCase()}.md`;

const inGroup = (title: string, names: string[]) =>
  names.filter((name) => GROUPS.find(([, pattern]) => pattern.test(moduleOf(name)))[0] === title);

function argumentsCell({ args }: Declaration) {
  const { offered = [], refused } = Object.groupBy(argumentSummaries(args), ({ status }) =>
    status === "not supported" ? "refused" : "offered",
  );
  const words = offered.map(({ name }) => {
    const fallback = args[name]?.parts.fallback;
    if (!fallback) return name;
    return (fallback.shown ?? null) === null ? `${name}?` : `${name}=${repr(fallback.shown)}`;
  });
  const refusals = refused && `Refused: ${code(refused.map(({ name }) => name).join(" "))}`;
  return [words.length > 0 && code(words.join(" ")), refusals].filter(Boolean).join("<br>");
}

/** One module's table, or nothing if it has none of these. */
function catalogue(noun: string, module: string, names: string[], find: (name: string) => Declaration) {
  const rows = names
    .filter((name) => moduleOf(name) === module)
    .map((name) => [code(name), find(name).doc.replace(/\s+/g, " "), argumentsCell(find(name))]);
  return rows.length > 0 ? [table([noun, "What it does", "Arguments"], rows)] : [];
}

const LEGEND = "The [index](../functions.md) explains the notation, and how to see what each argument means.";

const namesIn = (title: string) => inGroup(title, [...registry.stateNames(), ...registry.functionNames()]);

function groupPage(title: string) {
  const [states, functions] = [registry.stateNames(), registry.functionNames()];
  const sections = modulesOf(namesIn(title)).flatMap((module) => [
    `## ${module}`,
    ...catalogue("State", module, states, registry.findState),
    ...catalogue("Function", module, functions, registry.findFunction),
  ]);
  return page(title, LEGEND, ...sections);
}

function runnersPage() {
  const sections = modulesOf(runnerNames()).flatMap((module) => [
    `## ${module}`,
    ...catalogue("Runner", module, runnerNames(), findRunner),
  ]);
  return page("Runners", LEGEND, ...sections);
}

function indexPage() {
  const row = (title: string, names: string[]) => [
    `[${title}](${pageOf(title)})`,
    modulesOf(names)
      .map((module) => `[${module}](${pageOf(title)}#${module})`)
      .join(", "),
  ];
  const [states, functions, runners] = [registry.stateNames(), registry.functionNames(), runnerNames()];
  return page(
    "Functions, states and runners",
    `saltbox has ${states.length} states, ${functions.length} functions and ${runners.length} runners.
[compatibility.md](compatibility.md) lists what it lacks, and [extensions.md](extensions.md) shows how to add your own.`,
    table(["Page", "Modules"], [...GROUPS.map(([title]) => row(title, namesIn(title))), row("Runners", runners)]),
    `On those pages, an argument with \`?\` or a default is optional, \`*name\` takes further positional arguments, and
\`**name\` further keywords. Salt's arguments that saltbox refuses are listed apart, though they keep their positions.
These commands describe every argument:`,
    `\`\`\`sh
saltbox call --local sys.state_doc file.managed
saltbox runner --doc jobs.list_jobs
saltbox call --local --doc cmd.run
\`\`\``,
  );
}

export const modulePages = {
  "functions.md": indexPage,
  [pageOf("Runners")]: runnersPage,
  ...Object.fromEntries(GROUPS.map(([title]) => [pageOf(title), () => groupPage(title)])),
};
