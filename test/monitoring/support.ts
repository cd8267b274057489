// Reads a master's metrics as a monitoring system would.
import { until } from "../support/fleet.ts";

/** Each sample's value, by its name and labels as they are written, without the quotes. */
export async function scrape(fleet): Promise<Record<string, number>> {
  const { status, body } = await fleet.api.get("/metrics");
  if (status !== 200) throw new Error(`/metrics answered ${status}: ${JSON.stringify(body)}`);
  const samples = body.replaceAll('"', "").matchAll(/^([^#\s]+) (\S+)$/gm);
  return Object.fromEntries(Array.from(samples, ([, series, value]) => [series, Number(value)]));
}

/** Waits until the series have these values, and gives that scrape. */
export function reads(fleet, expected) {
  let last = {};
  const seen = () => Object.fromEntries(Object.keys(expected).map((series) => [series, last[series]]));
  return until(
    () => `${JSON.stringify(expected)}, not ${JSON.stringify(seen())}`,
    async () => {
      last = await scrape(fleet);
      return Bun.deepEquals(seen(), expected) && last;
    },
  );
}
