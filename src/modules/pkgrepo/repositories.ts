// What pkgrepo needs from a kind of repository, and the choice of one for a host.

import type { Context } from "../../declare/context.ts";
import type { Step } from "../../declare/steps.ts";
import { bareLines, joinLines } from "../../formats/lines.ts";
import { followLinks, missingParents, statOf } from "../../host/entry.ts";
import { readText } from "../../host/text-file.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import type { Dict } from "../../value/value.ts";
import type { Place, Settings } from "./arguments.ts";

export interface Edit {
  /** None if all is as wanted. */
  readonly steps: readonly Step[];
  /** The repository as `pkg.get_repo` describes it; empty where there is none. */
  readonly before: Dict;
  readonly after: Dict;
}

/** Every method only reads. */
export interface Repositories {
  readonly needsRefresh: boolean;
  list(place: Place): Dict;
  describe(name: string, place: Place): Dict;
  configure(name: string, settings: Settings): Edit;
  remove(name: string, place: Place): readonly Step[];
}

export function repositoriesFor(context: Context): Repositories {
  const family = str(context.grains.get("os_family") ?? "");
  if (family === "Debian") {
    const { aptRepositories }: typeof import("./apt.ts") = require("./apt.ts");
    return aptRepositories(context);
  }
  if (family !== "RedHat") throw new Failure(`Repositories are managed for apt and dnf, and os_family is '${family}'.`);
  const { yumRepositories }: typeof import("./yum.ts") = require("./yum.ts");
  return yumRepositories;
}

export function isEnabled({ enabled, disabled }: Pick<Settings, "enabled" | "disabled">): boolean | undefined {
  if (enabled !== undefined && disabled !== undefined) throw new Failure("Give either enabled or disabled, not both.");
  return disabled === undefined ? enabled : !disabled;
}

/** A missing file has none. */
export function linesOf(path: string): string[] {
  const text = statOf(path, true)?.isFile() ? readText(path) : "";
  return bareLines(text);
}

/** apt checks signatures as a user of its own, so what is new is readable by all, whatever the umask. */
export function writeSteps(link: string, content: string | Uint8Array): Step[] {
  const path = followLinks(link);
  return [
    ...missingParents(path).map((folder): Step => ({ op: "mkdir", path: folder, mode: 0o755 })),
    { op: "write", path, content, ...(statOf(path, true) ? {} : { mode: 0o644 }) },
  ];
}

export const writeLines = (path: string, lines: readonly string[]): Step[] => writeSteps(path, joinLines(lines));
