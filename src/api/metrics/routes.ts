// The routes for monitoring. They answer in time even when the master does not, since this is another process.

import { limits } from "../../config/limits.ts";
import { counter, gauge } from "../../formats/prometheus.ts";
import { within } from "../../host/clock.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { isDatabaseLoss, Unavailable } from "../../wire/local.ts";
import type { Api } from "../api.ts";
import type { Call } from "../call.ts";
import type { Route } from "../route.ts";

interface Health {
  readonly status: "ok" | "unresponsive" | "store-failing" | "database-lost";
  readonly cause?: string;
}

/** The caller must close the connection that `work` uses, which is what ends it. */
const inTime = <Result>(ms: number, work: Promise<Result>): Promise<Result> =>
  within(ms, work, () => {
    throw new Unavailable(`The master did not answer in ${ms / 1000} s.`);
  });

async function checkMaster(api: Api): Promise<Health> {
  using master = api.ownerClient();
  try {
    await inTime(limits.healthMsMax, master.call("health", undefined));
    return { status: "ok" };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (isDatabaseLoss(error)) return { status: "database-lost", cause: error.message };
    return { status: error instanceof Unavailable ? "unresponsive" : "store-failing" };
  }
}

/** Requests that overlap share a check, so strangers cannot use up the master's connections. */
let checking: ReturnType<typeof checkMaster> | undefined;

async function health(call: Call): Promise<Response> {
  checking ??= checkMaster(call.api).finally(() => (checking = undefined));
  const { status, cause } = await checking;
  // Anybody may ask, and the master's own words can hold paths and the names of hosts.
  return call.answer(dict({ status, cause: call.isFromThisHost ? cause : undefined }), {
    status: status === "ok" ? 200 : 503,
  });
}

async function mastersMetrics(call: Call): Promise<Uint8Array> {
  // The totals tell the fleet's size and the master's version, which is not for the whole network.
  if (!call.isFromThisHost) await call.requireLogin();
  return (await call.hold(call.api.ownerClient(call.address)).call("metrics", undefined)).body;
}

function ownMetrics({ answered, droppedStreams }: Api): string {
  const codes = [...new Set([200, 400, 401, 403, 429, 500, 503, ...answered.keys()])].sort().map(String);
  return [
    counter("saltbox_api_responses_total", "The API's answers.", (code) => answered.get(Number(code)) ?? 0, {
      code: codes,
    }),
    counter("saltbox_api_streams_dropped_total", "Streams whose client fell behind.", () => droppedStreams),
    gauge("saltbox_api_resident_memory_bytes", "The memory of the API's process.", () => process.memoryUsage.rss()),
  ].join("");
}

async function metrics(call: Call): Promise<Response> {
  const body = await inTime(limits.metricsMsMax, mastersMetrics(call));
  const headers = { "Content-Type": "text/plain; version=0.0.4; charset=utf-8" };
  return new Response(Buffer.concat([body, Buffer.from(ownMetrics(call.api))]), { headers });
}

export const routes: readonly Route[] = [
  { method: "GET", path: "/health", isPublic: true, handle: health },
  { method: "GET", path: "/metrics", isPublic: true, handle: metrics },
];
