// What a route is. Each folder of the API exports a list of them, and routes.ts joins the lists.
import { Failure } from "../value/failure.ts";
import type { Call } from "./call.ts";

export interface Route {
  /** GET answers HEAD too. */
  readonly method: "GET" | "POST";
  /** `:name` takes one segment, and a last `*` takes any number, as `params["*"]`. A final slash is ignored. */
  readonly path: string;
  /** It needs no login. `call.requireLogin()` still asks for one. */
  readonly isPublic?: boolean;
  /** Throwing `Denied` gives 401 or 403, `Unavailable` 503, and any other `Failure` 400. */
  handle(call: Call): Response | Promise<Response>;
}

export class HttpFailure extends Failure {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(message);
  }
}

export const segmentsOf = (path: string): string[] => path.split("/").filter(Boolean);

/** The route's parameters, if its path fits these decoded segments. */
export function paramsFor({ path }: Route, segments: readonly string[]): Record<string, string> | undefined {
  const pattern = segmentsOf(path);
  const params: Record<string, string> = {};
  for (const [index, part] of pattern.entries()) {
    const segment = segments[index];
    if (part === "*") return { ...params, "*": segments.slice(index).join("/") };
    if (segment === undefined || (part !== segment && !part.startsWith(":"))) return undefined;
    if (part.startsWith(":")) params[part.slice(1)] = segment;
  }
  return pattern.length === segments.length ? params : undefined;
}
