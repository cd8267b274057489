// The dashboard's files and data, under /saltbox/.
import * as v from "valibot";
import { Failure, messageOf } from "../../value/failure.ts";
import { text } from "../../wire/messages.ts";
import type { Call } from "../call.ts";
import { bodyText } from "../media.ts";
import { HttpFailure, type Route } from "../route.ts";
import type { DataRoutes } from "./contract.ts";
import { fleet, host, me } from "./fleet.ts";
import { hostReturn, job, jobs } from "./jobs.ts";
import { key, keys } from "./keys.ts";
import { LiveFeed } from "./live.ts";
import { page } from "./pages.ts";
import type { DataRoute } from "./requests.ts";
import { cancel, preview, retry, run } from "./run.ts";
import { schedules } from "./schedules.ts";

const DATA: { readonly [Name in Exclude<keyof DataRoutes, "GET live">]: DataRoute<Name> } = {
  "GET me": me,
  "GET fleet": fleet,
  "GET host": host,
  "GET jobs": jobs,
  "GET job": job,
  "GET return": hostReturn,
  "POST preview": preview,
  "POST run": run,
  "POST cancel": cancel,
  "POST retry": retry,
  "GET keys": keys,
  "POST key": key,
  "POST schedules": schedules,
};

async function givenIn(call: Call): Promise<unknown> {
  // A form's empty field is one that was not filled in.
  if (call.request.method !== "POST")
    return Object.fromEntries([...call.url.searchParams].filter(([, value]) => value));
  const body = bodyText(await call.bytes());
  try {
    return JSON.parse(body || "{}");
  } catch (error) {
    throw new Failure(`The request's body is not JSON: ${messageOf(error)}.`);
  }
}

async function requestOf<Schema extends v.GenericSchema>(call: Call, schema: Schema): Promise<v.InferOutput<Schema>> {
  const parsed = v.safeParse(schema, await givenIn(call), { abortEarly: true });
  if (parsed.success) return parsed.output;
  const [issue] = parsed.issues;
  throw new Failure(`The request cannot have '${v.getDotPath(issue) ?? "this body"}' as given: ${issue.message}.`);
}

async function live(call: Call): Promise<Response> {
  const { tag } = await requestOf(call, v.strictObject({ tag: v.optional(text(1024), "*") }));
  const stream = new LiveFeed(call, tag);
  return call.stream("text/event-stream", (out) => stream.feed(out));
}

export const routes: readonly Route[] = [
  ...Object.entries(DATA).map(
    ([name, { schema, answer }]): Route => ({
      method: name.startsWith("GET") ? "GET" : "POST",
      path: `/saltbox/data/${name.split(" ")[1]}`,
      handle: async (call) => Response.json(await answer((await requestOf(call, schema)) as never, call)),
    }),
  ),
  { method: "GET", path: "/saltbox/data/live", handle: live },
  {
    method: "GET",
    path: "/saltbox/data/*",
    handle() {
      throw new HttpFailure(404, "The dashboard has no such data to GET.");
    },
  },
  { method: "GET", path: "/saltbox/*", isPublic: true, handle: page },
];
