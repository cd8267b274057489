// What `rest_cherrypy` holds.
import { type ArgValues, arg } from "../value/arg.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { suggestion } from "../value/suggest.ts";
import { type Dict, isDict } from "../value/value.ts";
import { limits } from "./limits.ts";

export const CLIENTS = [
  "local",
  "local_async",
  "local_batch",
  "local_subset",
  "runner",
  "runner_async",
  "wheel",
  "wheel_async",
] as const;
export type Client = (typeof CLIENTS)[number];

const APP_CSP = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";

const urlPath = (doc: string) =>
  arg.custom(doc, "a path such as /app", (value) =>
    typeof value === "string" && /^[\w./~-]*$/.test(value)
      ? `/${value.split("/").filter(Boolean).join("/")}`
      : undefined,
  );

const addressesByUser = arg.custom(
  "The addresses that each user may log in from.",
  "a mapping under 'users'",
  (value) => {
    const users = isDict(value) ? value.get("users") : undefined;
    if (!isDict(users)) return undefined;
    return new Map(Array.from(users, ([user, list]) => [str(user), arg.strings("").read(str(user), list)]));
  },
);

const restKeys = {
  host: arg.string("The address to listen on.").default("0.0.0.0"),
  port: arg.integer("The port to listen on.", 1, 65535).default(8000),
  ssl_crt: arg.absolutePath("The certificate.").optional(),
  ssl_key: arg.absolutePath("Its private key.").optional(),
  ssl_chain: arg.absolutePath("Intermediate certificates.").optional(),
  disable_ssl: arg.boolean("Serve plain HTTP.").default(false),
  allowed_hosts: arg.strings("More names that requests in plain HTTP on loopback may be for.").default([]),
  authorized_ips: arg.strings("The only addresses that are served.").default([]),
  api_acl: addressesByUser.optional(),
  max_request_body_size: arg.integer("The largest body.", 1, limits.apiBodyBytesMax).default(2 ** 20),
  root_prefix: urlPath("Salt's routes are also served under this path.").default("/"),
  app: arg.absolutePath("The page of a web application.").optional(),
  app_path: urlPath("Where that page is served.").default("/app"),
  static: arg.absolutePath("A folder to serve.").optional(),
  static_path: urlPath("Where that folder is served.").default("/static"),
  app_csp: arg
    .custom("The content security policy of both.", "one line of text", (value) =>
      typeof value === "string" && /^[ -~]+$/.test(value) ? value : undefined,
    )
    .default(APP_CSP),
  favicon: arg.absolutePath("The file for /favicon.ico.").optional(),
  webhook_url: urlPath("Where hooks are posted.").default("/hook"),
  webhook_disable_auth: arg.unsupported("Give the sender an API token, as ?token=TOKEN in the hook's URL."),
  stats_disable_auth: arg.boolean("/stats needs no login.").default(false),
  enable_sessions: arg.boolean("Serve /login, /logout, /minions and /jobs.").default(true),
};

/** They tune CherryPy, and mean nothing here. */
const IDLE_KEYS = [
  "debug",
  "thread_pool",
  "socket_queue_size",
  "queue_size",
  "expire_responses",
  "collect_stats",
  "log_access_file",
  "log_error_file",
];

export type RestSettings = ArgValues<typeof restKeys> & { readonly idleKeys: readonly string[] };

export function readRestSettings(given: Dict): RestSettings {
  const names = Array.from(given.keys(), str);
  try {
    const unknown = names.find((name) => !Object.hasOwn(restKeys, name) && !IDLE_KEYS.includes(name));
    if (unknown) throw new Failure(`there is no setting '${unknown}'.${suggestion(unknown, Object.keys(restKeys))}`);
    const values = Object.entries(restKeys).map(([name, field]) => [name, field.read(name, given.get(name))]);
    return { ...Object.fromEntries(values), idleKeys: names.filter((name) => IDLE_KEYS.includes(name)) };
  } catch (error) {
    throw new Failure(`In 'rest_cherrypy': ${messageOf(error)}`, { cause: error });
  }
}

export const isLoopback = (host: string): boolean => /^(?:localhost|::1|(?:::ffff:)?127(?:\.\d{1,3}){3})$/.test(host);
