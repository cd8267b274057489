// Clients of the dashboard's data routes.
import { expect } from "bun:test";
import { until } from "../support/fleet.ts";

export class DataClient {
  constructor(readonly api) {}

  static async of(fleet, user?) {
    return new DataClient(await fleet.api.logIn(user));
  }

  tryGet(name, query = {}) {
    return this.api.get(`/saltbox/data/${name}?${new URLSearchParams(query)}`);
  }

  tryPost(name, body = {}) {
    return this.api.post(`/saltbox/data/${name}`, body);
  }

  async get(name, query?) {
    return bodyOf(await this.tryGet(name, query));
  }

  async post(name, body?) {
    return bodyOf(await this.tryPost(name, body));
  }

  finished(jid) {
    return until(`job ${jid} to end`, async () => {
      const job = await this.get("job", { jid });
      return !job.isOpen && job;
    });
  }

  /** Gives the job once it has ended. */
  async run(target, command, more = {}) {
    return this.finished((await this.post("run", { target, command, ...more })).jid);
  }

  /** Resolves once the first heartbeat has come. */
  async live(query = {}) {
    const stop = new AbortController();
    const response = await this.api.fetch(`/saltbox/data/live?${new URLSearchParams(query)}`, { signal: stop.signal });
    const messages = [];
    const read = async () => {
      let rest = "";
      for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
        const lines = (rest + text).split("\n");
        rest = lines.pop();
        messages.push(...lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5))));
      }
    };
    const ended = read().catch(() => {});
    await until("a heartbeat", () => messages.some(({ type }) => type === "heartbeat"));
    const all = (field) => messages.flatMap((message) => message[field] ?? []);
    return { messages, all, ended, [Symbol.dispose]: () => stop.abort() };
  }
}

function bodyOf({ status, body }) {
  expect({ status, body }).toMatchObject({ status: 200 });
  return body;
}
