// Requests to the master.
import type { DataRoutes, Problem } from "../../../api/dashboard/contract.ts";
import { Observable } from "./observable.ts";

export type * from "../../../api/dashboard/contract.ts";

export type RouteName = keyof DataRoutes;
export type RequestOf<Name extends RouteName> = DataRoutes[Name]["request"];
export type ResponseOf<Name extends RouteName> = DataRoutes[Name]["response"];

/** The one host of a runner's job. */
export const MASTER_HOST = "the master";

const REQUEST_MS_MAX = 60_000;

/** `ended` is a login that was good earlier in this page's life. */
export const session = new Observable<"unknown" | "in" | "out" | "ended">("unknown");

export function loseSession(): void {
  if (session.value === "in") session.set("ended");
  if (session.value === "unknown") session.set("out");
}

export class RequestFailure extends Error {
  /** `status` is 0 if there was no answer. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  get isOutage(): boolean {
    return [0, 502, 503, 504].includes(this.status);
  }
}

export const asFailure = (error: unknown): RequestFailure =>
  error instanceof RequestFailure ? error : new RequestFailure(0, "The master did not answer.");

/** Leaves out what is empty. */
export function withQuery(path: string, fields: object): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== "" && value !== 0);
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export const dataUrl = (name: string, query: object = {}): string => withQuery(`/saltbox/data/${name}`, query);

async function send(url: string, body?: object): Promise<Response> {
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: { accept: "application/json", ...(body && { "content-type": "application/json" }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(REQUEST_MS_MAX),
  });
  if (response.ok) return response;
  const problem: Partial<Problem> | null = await response.json().catch(() => null);
  throw new RequestFailure(response.status, problem?.return ?? `The master answered with status ${response.status}.`);
}

export async function request<Name extends RouteName>(route: Name, fields: RequestOf<Name>): Promise<ResponseOf<Name>> {
  const [method, name = ""] = route.split(" ");
  try {
    return await (await (method === "GET" ? send(dataUrl(name, fields)) : send(dataUrl(name), fields))).json();
  } catch (error) {
    const failure = asFailure(error);
    if (failure.status === 401) loseSession();
    throw failure;
  }
}

export async function logIn(credentials: { username: string; password: string; eauth: string }): Promise<void> {
  await send("/login", credentials);
  session.set("unknown");
}

export async function logOut(): Promise<void> {
  await send("/logout", {}).catch((error) => {
    if (asFailure(error).status !== 401) throw error;
  });
  session.set("out");
}

/** `crypto.randomUUID` is missing from a page that came over plain HTTP. */
export const newRequestId = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");
