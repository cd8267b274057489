// Each view's address. It is in the fragment, where an id such as `..` or `a/b` means nothing to a server or a proxy.
import { withQuery } from "./api.ts";
import { Observable } from "./observable.ts";

export interface Place {
  readonly path: readonly string[];
  readonly query: Readonly<Record<string, string | undefined>>;
}

export type QueryChanges = Readonly<Record<string, string | number | undefined>>;

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function readPlace(): Place {
  const [, path = "", query = ""] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path: (path || "fleet").split("/").map(decode), query: Object.fromEntries(new URLSearchParams(query)) };
}

export const place = new Observable(readPlace());
addEventListener("hashchange", () => place.set(readPlace()));

export const link = (path: readonly string[], query: QueryChanges = {}): string =>
  withQuery(`#/${path.map((part) => encodeURIComponent(part.toWellFormed())).join("/")}`, query);

/** This view with another query. A change of filter starts again at the first page. */
export const linkHere = (changes: QueryChanges): string =>
  link(place.value.path, { ...place.value.query, offset: undefined, before: undefined, ...changes });

export function go(address: string): void {
  location.hash = address;
}

/** For typing, which should not fill the history. */
export function replaceQuery(changes: QueryChanges): void {
  history.replaceState(null, "", linkHere(changes));
  place.set(readPlace());
}

export const offsetOf = ({ offset }: Place["query"]): number => (/^\d{1,9}$/.test(offset ?? "") ? Number(offset) : 0);

/** The value, if it is a key of `choices`. */
export const oneOf = <Key extends string>(choices: Readonly<Record<Key, unknown>>, value?: string): Key | undefined =>
  value !== undefined && Object.hasOwn(choices, value) ? (value as Key) : undefined;
