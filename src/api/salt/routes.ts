// The routes of salt-api's rest_cherrypy.
import type { RestSettings } from "../../config/rest.ts";
import { dict } from "../../value/value.ts";
import { wantsHtml } from "../browsers.ts";
import type { Call } from "../call.ts";
import type { Route } from "../route.ts";
import { login, logout } from "./logins.ts";

function welcome(call: Call): Response {
  if (wantsHtml(call.request)) return new Response(null, { status: 302, headers: { Location: "/saltbox/" } });
  return call.answer(dict({ return: "Welcome" }));
}

export function saltRoutes(_settings: RestSettings): Route[] {
  return [
    { method: "GET", path: "/", isPublic: true, handle: welcome },
    { method: "POST", path: "/login", isPublic: true, handle: login },
    { method: "POST", path: "/logout", handle: logout },
  ];
}
