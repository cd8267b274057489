// A fleet whose master serves the HTTP API on loopback, and clients of it.
import { Fleet, freePort, until } from "../support/fleet.ts";

export const PASSWORD = "open sesame";
export const EVERYTHING = [".*", "@runner", "@wheel", "@jobs"];
export const CLIENTS = "local local_async local_batch local_subset runner runner_async wheel wheel_async".split(" ");

export class ApiClient {
  constructor(
    readonly url: string,
    readonly token?: string,
  ) {}

  /** The raw response, with the token sent as X-Auth-Token. Redirects are not followed. */
  fetch(path, init: RequestInit = {}) {
    const headers = { ...(this.token && { "X-Auth-Token": this.token }), ...init.headers };
    return fetch(this.url + path, { redirect: "manual", ...init, headers });
  }

  /** `body` is the parsed JSON, or else the text. */
  async request(path, init: RequestInit = {}) {
    const response = await this.fetch(path, init);
    const { status, headers } = response;
    const isJson = headers.get("Content-Type")?.startsWith("application/json");
    return { status, headers, body: await (isJson ? response.json() : response.text()) };
  }

  get(path, headers = {}) {
    return this.request(path, { headers });
  }

  post(path, data?, headers = {}) {
    const all = { "Content-Type": "application/json", ...headers };
    return this.request(path, { method: "POST", body: JSON.stringify(data), headers: all });
  }

  /** Reads an event stream in the background. `next` waits for the event with a tag. */
  async events(path = "/events", headers = {}) {
    const stop = new AbortController();
    const response = await this.fetch(path, { headers, signal: stop.signal });
    const read = async () => {
      for await (const text of response.body.pipeThrough(new TextDecoderStream())) stream.text += text;
    };
    const stream = {
      status: response.status,
      text: "",
      ended: Promise.resolve()
        .then(read)
        .catch(() => {}),
      next: (tag) => until(tag, () => stream.all().find((event) => event.tag === tag)),
      all: () => Array.from(stream.text.matchAll(/^tag: .*\ndata: (.*)\n\n/gm), ([, json]) => JSON.parse(json)),
      [Symbol.asyncDispose]() {
        stop.abort();
        return stream.ended;
      },
    };
    return stream;
  }

  /** A client with that user's session. */
  async logIn(username = "admin", password = PASSWORD, eauth = "sharedsecret") {
    const { status, body } = await this.post("/login", { username, password, eauth });
    if (status !== 200) throw new Error(`${username} could not log in: ${status} ${JSON.stringify(body)}`);
    return new ApiClient(this.url, body.return[0].token);
  }
}

/**
 * Takes the options of `Fleet.start`. `users` are the permissions under `sharedsecret`, besides those of `admin`, who
 * may do everything, and `rest` goes into `rest_cherrypy`. The fleet's `api` is a client without a login.
 */
export async function startApiFleet({ users = {}, rest = {}, master = {}, ...options } = {}) {
  const port = freePort();
  const settings = {
    rest_cherrypy: { host: "127.0.0.1", port, ...rest },
    netapi_enable_clients: CLIENTS,
    sharedsecret: PASSWORD,
    ...master,
    external_auth: { sharedsecret: { admin: EVERYTHING, ...users }, ...master.external_auth },
  };
  const fleet = await Fleet.start({ ...options, master: settings });
  return Object.assign(fleet, { api: new ApiClient(`${rest.ssl_crt ? "https" : "http"}://127.0.0.1:${port}`) });
}

/** Starts the fleet's master again with `--web`, and gives the link that it prints. */
export async function restartWithWeb(fleet) {
  const { master } = fleet;
  await master.stop();
  const port = fleet.api ? new URL(fleet.api.url).port : freePort();
  master.process = fleet.background(["master", "-c", master.configDir, "--web", `--web-port=${port}`]);
  return until(
    () => `a link:\n${master.process.stderr}`,
    () => /http\S+#\w+/.exec(master.process.stdout)?.[0],
  );
}
