// `saltbox doctor`: finds what keeps the master or the minion on this host from working.
import { DEFAULT_CONFIG_DIR } from "../../config/load.ts";
import { minionConfig } from "../../config/minion.ts";
import type { Findings } from "../../setup/doctor/finding.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { defineCommand, UsageFailure } from "../flags.ts";
import { createPrinter } from "../output/index.ts";
import { configFlags, outputFlags } from "../shared-flags.ts";

const ROLES = ["master", "minion"] as const;

export default defineCommand({
  summary: "Check this host's master or minion, and give the remedy for each fault.",
  usage: "[master|minion]",
  details:
    "It checks configuration, permissions, disk, the daemon, name lookup, both ports, keys, clocks and clones, and " +
    "changes nothing. With no word, it checks the roles that are configured here. The exit status is 1 if there is " +
    "a fault; warnings leave it 0.",
  flags: { ...outputFlags, ...configFlags },
  examples: [
    ["", "Check whatever is set up on this host."],
    ["minion --out=json", "Check the minion, for a script."],
  ],
  async run({ flags, words, settings }) {
    const {
      examine,
      isConfigured,
    }: typeof import("../../setup/doctor/index.ts") = require("../../setup/doctor/index.ts");
    const folder = flags.configDir ?? (process.env.SALT_CONFIG_DIR || undefined);
    const roles = ROLES.filter((role) =>
      words.length > 0 ? words.includes(role) : isConfigured(role, folder, settings),
    );
    if (roles.length < words.length) throw new UsageFailure("Name master, minion or neither.");
    if (roles.length === 0)
      throw new Failure(
        `No master or minion is configured in ${folder ?? DEFAULT_CONFIG_DIR}. Run 'saltbox install', or name another folder with -c.`,
      );
    // From the flags alone, since the files may be what is broken.
    const printer = createPrinter(minionConfig(settings));
    const reports = await Promise.all(
      roles.map(async (role) => [role, await examine(role, folder, settings)] as const),
    );
    const faults = reports
      .flatMap(([, findings]) => Object.values(findings))
      .filter(({ status }) => status === "fault");
    if (flags.out) printer.print(new Map(reports.map(([role, findings]) => [role, asData(findings)])));
    else {
      const total = faults.length === 1 ? "1 fault." : `${faults.length || "No"} faults.`;
      printer.printText(
        [...reports.flatMap(([role, findings]) => [`${role}:`, ...asLines(findings)]), total].join("\n"),
      );
    }
    return faults.length > 0 ? 1 : 0;
  },
});

const asData = (findings: Findings) =>
  new Map(
    Object.entries(findings).map(([name, { status, detail, remedy }]) => [
      name,
      dict({ status, detail, remedy: remedy ?? null }),
    ]),
  );

const asLines = (findings: Findings): string[] =>
  Object.entries(findings).flatMap(([name, { status, detail, remedy }]) => {
    const head = `  ${(status === "fault" ? "FAULT" : status).padEnd(9)}${name.padEnd(15)}`;
    const lines = [...detail.split("\n"), ...(remedy?.split("\n").map((line) => `-> ${line}`) ?? [])];
    return lines.map((line, index) => (index === 0 ? head : " ".repeat(head.length)) + line);
  });
