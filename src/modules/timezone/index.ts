// The host's time zone, and whether its hardware clock keeps UTC.
import { readFileSync, readlinkSync } from "node:fs";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { perform } from "../../declare/perform.ts";
import { done, reportAfter } from "../../declare/report-after.ts";
import { readSettings, rewriteSteps } from "../../declare/settings-file.ts";
import { defineState, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { entryBehind } from "../../host/entry.ts";
import { runTool } from "../../host/query.ts";
import { systemText, unlessRefused } from "../../host/system-file.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";

const LOCALTIME = "/etc/localtime";
const ZONE_NAME_FILE = "/etc/timezone";
const ADJTIME = "/etc/adjtime";

const zone = arg.custom("The zone, such as `Europe/Paris`.", "the name of a time zone", (value) =>
  typeof value === "string" && /^\w[\w+-]*(\/[\w+-]+)*$/.test(value) ? value : undefined,
);

function zoneFile(name: string): string {
  const path = `/usr/share/zoneinfo/${name}`;
  if (entryBehind(path)?.kind === "file") return path;
  throw new Missing(`There is no time zone ${name}. Check the spelling, and that the package tzdata is installed.`);
}

/** By content, so that two names for one zone are the same. */
function isInZone(name: string): boolean {
  const wanted = readFileSync(zoneFile(name));
  return unlessRefused(() => readFileSync(LOCALTIME))?.equals(wanted) ?? false;
}

function currentZone(): string {
  const linked = /zoneinfo\/(.+)/.exec(unlessRefused(() => readlinkSync(LOCALTIME)) ?? "")?.[1];
  const name = linked ?? (entryBehind(LOCALTIME) ? systemText(ZONE_NAME_FILE) : "UTC");
  if (!name) throw new Failure(`${LOCALTIME} is not a link to a zone, and ${ZONE_NAME_FILE} names none.`);
  return name;
}

function zoneSteps(name: string, { grains }: Context): Step[] {
  const named = readSettings(ZONE_NAME_FILE);
  const keepsName = named.exists || grains.get("os_family") === "Debian";
  return [
    { op: "symlink", path: LOCALTIME, target: zoneFile(name) },
    ...(keepsName ? rewriteSteps(named, [name]) : []),
  ];
}

const hardwareClock = () => (systemText(ADJTIME)?.split("\n")[2] === "LOCAL" ? "localtime" : "UTC");

function clockSteps(isUtc: boolean, { grains }: Context): Step[] {
  if (grains.get("init") === "systemd") return [{ op: "tool", argv: ["timedatectl", "set-local-rtc", String(!isUtc)] }];
  const file = readSettings(ADJTIME);
  const [drift = "0.0 0 0.0", calibration = "0"] = file.lines;
  return rewriteSteps(file, [drift, calibration, isUtc ? "UTC" : "LOCAL"]);
}

const dateField = (doc: string, format: string) =>
  defineFunction({ doc, args: {}, run: () => runTool(["date", format]).stdout });

const functions = {
  get_zone: defineFunction({ doc: "Return the time zone's name.", args: {}, run: currentZone }),
  get_zonecode: dateField("Return the time zone's abbreviation, such as `CET`.", "+%Z"),
  get_offset: dateField("Return the offset from UTC, such as `+0100`.", "+%z"),
  get_hwclock: defineFunction({
    doc: "Return what the hardware clock keeps: `UTC` or `localtime`.",
    args: {},
    run: hardwareClock,
  }),
  zone_compare: defineFunction({
    doc: "Return whether the host is in a time zone.",
    example: "Europe/Paris",
    args: { timezone: zone },
    run: ({ timezone }) => isInZone(timezone),
  }),
  set_zone: defineFunction({
    doc: "Set the time zone. Programs that are running may keep the old one.",
    example: "Europe/Paris",
    args: { timezone: zone },
    run: ({ timezone }, context) => perform(context, ...zoneSteps(timezone, context)),
  }),
  set_hwclock: defineFunction({
    doc: "Set what the hardware clock keeps. Not yet tested against the real hardware clock.",
    example: "UTC",
    args: { clock: arg.oneOf("What it keeps.", ["UTC", "localtime"]) },
    run: ({ clock }, context) => perform(context, ...clockSteps(clock === "UTC", context)),
  }),
};

const system = defineState({
  doc: "Keep the host in a time zone.",
  args: { name: zone, utc: arg.boolean("Keep the hardware clock in UTC. False leaves it as it is.").default(true) },
  observe: ({ name, utc }, context) => ({
    forZone: isInZone(name) ? undefined : zoneSteps(name, context),
    forClock: utc && hardwareClock() !== "UTC" ? clockSteps(true, context) : undefined,
  }),
  plan({ name }, { forZone, forClock }) {
    if (!forZone && !forClock) return unchanged(`The time zone is already ${name}.`);
    const what = [forZone && `the time zone to ${name}`, forClock && "the hardware clock to UTC"].filter(Boolean);
    return reportAfter([...(forZone ?? []), ...(forClock ?? [])], `Would set ${what.join(" and ")}.`, () =>
      done(`Set ${what.join(" and ")}.`, dict({ timezone: forZone && name, utc: forClock && true })),
    );
  },
});

export default { functions, states: { system } } satisfies Module;
