// The daemons' settings for returners. Each returner looks up its own, since they may be in grains or pillar.
import { arg } from "../value/arg.ts";
import type { Value } from "../value/value.ts";

export const RETURNER_NAMES = ["highstate", "rawfile_json", "syslog", "webhook"] as const;
export type ReturnerName = (typeof RETURNER_NAMES)[number];

export const isReturnerName = (name: string): name is ReturnerName => RETURNER_NAMES.some((known) => known === name);

/** `highstate`, `highstate.report_format`, and either of them after the name of an alternative. */
export const isReturnerKey = (key: string): boolean => key.split(".").slice(-2).some(isReturnerName);

/** From text with commas, or a list. Undefined for anything else. */
export const returnerNamesIn = (value: Value): string[] | undefined =>
  arg
    .strings("")
    .parts.convert(value)
    ?.flatMap((text) => text.split(","))
    .map((name) => name.trim())
    .filter((name) => name !== "");

export const masterReturnerKeys = {
  returner_timeout: arg.number("Seconds that a returner may take over one return.", 0.1).default(60),
};

export const minionReturnerKeys = {
  return: arg
    .custom("Returners that get the outcome of every job but the scheduled ones.", "names", returnerNamesIn)
    .default([]),
  ...masterReturnerKeys,
};
