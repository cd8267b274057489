// The routes of salt-api's rest_cherrypy.
import { CLIENTS, type RestSettings } from "../../config/rest.ts";
import { VERSION } from "../../config/version.ts";
import { dict, Float } from "../../value/value.ts";
import { Denied } from "../../wire/local.ts";
import { wantsHtml } from "../browsers.ts";
import type { Call } from "../call.ts";
import { answerType } from "../media.ts";
import { HttpFailure, type Route } from "../route.ts";
import * as commands from "./commands.ts";
import { eventSocket, eventStream, hook } from "./events.ts";
import { serveFile, serveWithin } from "./files.ts";
import { login, loginPrompt, logout, makeTokens } from "./logins.ts";

function welcome(call: Call): Response | Promise<Response> {
  const { app } = call.api.settings;
  if (!wantsHtml(call.request)) return call.answer(dict({ return: "Welcome", clients: [...CLIENTS] }));
  return app ? serveFile(call, app) : new Response(null, { status: 302, headers: { Location: "/saltbox/" } });
}

/** Under CherryPy's names, which Salt's tools read. */
function stats(call: Call): Response {
  const { requests, streams, answered } = call.api;
  const [now, uptime] = [Date.now() / 1000, process.uptime()];
  const total = answered.values().reduce((sum, count) => sum + count, 0);
  const application = dict({
    Enabled: true,
    "Server Version": `saltbox ${VERSION}`,
    "Start Time": new Float(now - uptime),
    "Current Time": new Float(now),
    Uptime: new Float(uptime),
    "Current Requests": requests.count + streams.count,
    "Total Requests": total,
    "Requests/Second": new Float(total / uptime),
  });
  return call.answer(dict({ "CherryPy Applications": application }));
}

/** Salt answers 401 to a user who lacks a permission, and checks Accept only after it has run the command. */
const asInSalt = (route: Route): Route => ({
  ...route,
  async handle(call) {
    if (route.method === "POST" && route.path !== "/keys" && !answerType(call.request))
      throw new HttpFailure(406, "The answer can be application/json or application/x-yaml.");
    try {
      return await route.handle(call);
    } catch (error) {
      throw error instanceof Denied ? new HttpFailure(401, error.message) : error;
    }
  },
});

const SESSION_ROUTES: readonly Route[] = [
  { method: "GET", path: "/login", isPublic: true, handle: loginPrompt },
  { method: "POST", path: "/login", isPublic: true, handle: login },
  { method: "POST", path: "/logout", handle: logout },
  { method: "GET", path: "/minions", handle: commands.minionGrains },
  { method: "GET", path: "/minions/:id", handle: commands.minionGrains },
  { method: "POST", path: "/minions", handle: commands.startJobs },
  { method: "GET", path: "/jobs", handle: commands.listJobs },
  { method: "GET", path: "/jobs/:jid", handle: commands.showJob },
];

function fileRoutes({ app, app_path, static: folder, static_path, favicon }: RestSettings): Route[] {
  const at = (path: string, handle: Route["handle"]): Route => ({ method: "GET", path, isPublic: true, handle });
  return [
    ...(favicon ? [at("/favicon.ico", (call) => serveFile(call, favicon))] : []),
    ...(folder ? [at(`${static_path}/*`, (call) => serveWithin(call, folder))] : []),
    ...(app ? [at(`${app_path}/*`, (call) => serveFile(call, app))] : []),
  ];
}

export function saltRoutes(settings: RestSettings): Route[] {
  const { root_prefix, enable_sessions, stats_disable_auth, webhook_url } = settings;
  const own: Route[] = [
    { method: "GET", path: "/", isPublic: true, handle: welcome },
    { method: "POST", path: "/", handle: commands.runWithSession },
    ...(enable_sessions ? SESSION_ROUTES : []),
    { method: "GET", path: "/keys", handle: commands.showKeys },
    { method: "GET", path: "/keys/:id", handle: commands.showKeys },
    { method: "GET", path: "/stats", isPublic: stats_disable_auth, handle: stats },
    // These take their credentials from the body or the URL.
    { method: "POST", path: "/token", isPublic: true, handle: makeTokens },
    { method: "POST", path: "/run", isPublic: true, handle: commands.runWithCredentials },
    { method: "POST", path: "/keys", isPublic: true, handle: commands.makeKey },
    { method: "GET", path: "/events", isPublic: true, handle: eventStream },
    { method: "GET", path: "/ws", isPublic: true, handle: eventSocket },
    { method: "GET", path: "/ws/:token", isPublic: true, handle: eventSocket },
    { method: "POST", path: `${webhook_url}/*`, isPublic: true, handle: hook },
  ];
  const all = [...own.map(asInSalt), ...fileRoutes(settings)];
  // The dashboard logs in at the root.
  return root_prefix === "/" ? all : [...all.map((route) => ({ ...route, path: root_prefix + route.path })), ...all];
}
