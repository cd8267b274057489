// The Docker Engine's HTTP interface, on its local socket.
import { existsSync } from "node:fs";
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import type { Step } from "../../declare/steps.ts";
import { dumpJson, parseJson } from "../../formats/json.ts";
import { httpRequest, isSuccess } from "../../host/http.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { lookupPath } from "../../value/path.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, dict, isDict, type Value } from "../../value/value.ts";

export const untested = (doc: string): string => `${doc} Not yet tested against the real Docker Engine.`;

/** A step that calls one of the docker functions. */
export const call = (name: string, keywords: Readonly<Record<string, Value | undefined>>): Step => ({
  op: "call",
  name: `docker.${name}`,
  keywords: dict(keywords),
});

const NOT_MODIFIED = 304;
const NOT_FOUND = 404;

export function engineUrl({ config }: Context): string {
  return str(config.options.get("docker.url") ?? process.env.DOCKER_HOST ?? "unix:///var/run/docker.sock");
}

/** Builds a path in which each value stays one part. */
export const route = (parts: TemplateStringsArray, ...values: readonly (string | number | boolean)[]): string =>
  String.raw(parts, ...values.map((value) => encodeURIComponent(checked(String(value)))));

function checked(name: string): string {
  if (name === "" || name === "." || name === "..")
    throw new Failure(`'${name}' is not the name of anything in Docker.`);
  return name;
}

function exchange(context: Context, method: string, path: string, body?: Value): { status: number; answer: Value } {
  const socketPath = /^unix:\/\/(.+)$/.exec(engineUrl(context))?.[1];
  if (!socketPath)
    throw new Failure("saltbox reaches Docker only through a local socket, such as unix:///run/docker.sock.");
  if (!existsSync(socketPath)) throw new Missing(`Docker is not running: there is no ${socketPath}.`);
  const response = httpRequest(context.config, {
    url: `http://docker${path}`,
    socketPath,
    method,
    headers: [["content-type", "application/json"]],
    body: body === undefined ? undefined : dumpJson(body),
    timeoutMs: method === "GET" ? limits.systemQueryMsMax : limits.systemChangeMsMax,
  });
  const text = Buffer.from(response.body).toString();
  return { status: response.status, answer: /^\s*[[{]/.test(text) ? parseJson(text) : text };
}

const refusal = ({ status, answer }: { status: number; answer: Value }): Failure =>
  new Failure(`Docker answered ${status}: ${str(lookupPath(answer, "message") ?? answer)}`);

export function request(context: Context, method: string, path: string, body?: Value): Value {
  const response = exchange(context, method, path, body);
  if (!isSuccess(response.status) && response.status !== NOT_MODIFIED) throw refusal(response);
  return response.answer;
}

function inspect(context: Context, path: string): Dict | undefined {
  const response = exchange(context, "GET", path);
  if (response.status === NOT_FOUND) return undefined;
  if (!isSuccess(response.status) || !isDict(response.answer)) throw refusal(response);
  return response.answer;
}

export const findContainer = (context: Context, name: string) => inspect(context, route`/containers/${name}/json`);
export const findImage = (context: Context, name: string) => inspect(context, route`/images/${name}/json`);
export const findNetwork = (context: Context, name: string) => inspect(context, route`/networks/${name}`);

export const textAt = (found: Value | undefined, path: string): string => str(lookupPath(found ?? null, path) ?? "");

export const dictAt = (found: Value | undefined, path: string): Dict => asDict(lookupPath(found ?? null, path));

export type ContainerState = "running" | "paused" | "stopped";

export const stateOf = (container: Dict): ContainerState =>
  lookupPath(container, "State:Paused") ? "paused" : lookupPath(container, "State:Running") ? "running" : "stopped";

/** Without a tag or a digest, an image's name means its `latest`. */
export const withTag = (image: string, tag?: string): string =>
  tag ? `${image}:${tag}` : /[:@][^/]*$/.test(image) ? image : `${image}:latest`;
