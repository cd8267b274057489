// The beacons that compare a figure with a threshold: `diskusage`, `memusage` and `load`.
import { compileRegex } from "../formats/regex/index.ts";
import { loadAverages } from "../host/counters.ts";
import { activeMounts } from "../host/mounts.ts";
import { arg } from "../value/arg.ts";
import { Failure } from "../value/failure.ts";
import { asDict, dict, Float, itemsOf, numberOf, type Value } from "../value/value.ts";
import { type Kind, readEach, readOptions } from "./kind.ts";

const toNumber = arg.number("").parts.convert;

const percent = arg.custom("The share from which it fires.", "a percentage from 0 to 100", (value) => {
  const share = toNumber(typeof value === "string" ? value.replace(/%\s*$/, "") : value);
  return share !== undefined && share <= 100 ? share : undefined;
});

function shareFrom(threshold: number, usage: Value | undefined): Float | undefined {
  const share = Number(numberOf(asDict(usage).get("percent")));
  return share >= threshold ? new Float(share) : undefined;
}

export const diskusage: Kind = (options) => {
  const rules = readEach("mount point", options, (pattern, given) => ({
    pattern,
    regex: compileRegex(`${pattern}$`),
    threshold: percent.read("the threshold", given),
  }));
  return {
    poll(probe) {
      const mounts = [...new Set(activeMounts().map(({ path }) => path))];
      return rules.flatMap(({ pattern, regex, threshold }) =>
        mounts
          .filter((mount) => mount === pattern || regex.match(mount))
          .flatMap((mount) => {
            const share = shareFrom(threshold, probe.call("ps.disk_usage", mount));
            return share ? { data: dict({ diskusage: share, mount }) } : [];
          }),
      );
    },
  };
};

export const memusage: Kind = (options) => {
  const threshold = readOptions({ percent }, options).percent;
  return {
    poll(probe) {
      const share = shareFrom(threshold, probe.call("ps.virtual_memory"));
      return share ? [{ data: dict({ memusage: share }) }] : [];
    },
  };
};

const PERIODS = ["1m", "5m", "15m"];

const LOAD_OPTIONS = {
  averages: arg.dict("The lowest and highest normal load, by period."),
  onchangeonly: arg.boolean("Fire only when a load leaves its range.").default(false),
  emitatstartup: arg.boolean("With onchangeonly, a load that starts outside its range fires.").default(true),
};

export const load: Kind = (options) => {
  const { averages, onchangeonly, emitatstartup } = readOptions(LOAD_OPTIONS, options);
  const ranges = readEach("averages", averages, (period, given) => {
    if (!PERIODS.includes(period)) throw new Failure(`The periods are ${PERIODS.join(", ")}.`);
    const [low, high, ...more] = (itemsOf(given) ?? []).map(toNumber);
    if (low !== undefined && high !== undefined && low <= high && more.length === 0) return { period, low, high };
    throw new Failure("A range must be a list of two numbers, the lower first.");
  });
  let before: number[] | undefined;
  return {
    poll(probe) {
      const loads = probe.read(loadAverages);
      if (!loads) return [];
      const sides = ranges.map(({ period, low, high }) => {
        const now = loads[PERIODS.indexOf(period)] ?? low;
        return Number(now > high) - Number(now < low);
      });
      const isNews = (index: number) => !onchangeonly || (before ? before[index] !== sides[index] : emitatstartup);
      const fires = sides.some((side, index) => side !== 0 && isNews(index));
      before = sides;
      return fires ? [{ data: new Map(PERIODS.map((period, index) => [period, new Float(loads[index] ?? 0)])) }] : [];
    },
  };
};
