// What the configuration says of an id whose key is offered: auto_accept, autosign_file and autoreject_file.
import { statSync } from "node:fs";
import type { MasterConfig } from "../config/master.ts";
import { compileFnmatch } from "../formats/fnmatch.ts";
import type { Logger } from "../host/log.ts";
import { readText } from "../host/text-file.ts";
import { Failure, messageOf } from "../value/failure.ts";

type Test = (id: string) => boolean;

export function keyVerdicts(config: MasterConfig, log: Logger): (id: string) => "accepted" | "rejected" | "pending" {
  const rejects = idList(config.autoreject_file, log);
  const accepts = idList(config.autosign_file, log);
  return (id) => {
    const isRejected = rejects(id);
    if (isRejected) return "rejected";
    // If the list of ids to reject cannot be read, nothing is let in unasked.
    return isRejected === false && (config.auto_accept || accepts(id)) ? "accepted" : "pending";
  };
}

/** Follows the file as it changes. Undefined means that it is there but cannot be trusted or read. */
function idList(path: string | undefined, log: Logger): (id: string) => boolean | undefined {
  let version: string | undefined;
  let tests: Test[] | undefined;
  return (id) => {
    if (path === undefined) return false;
    try {
      const stat = statSync(path, { throwIfNoEntry: false, bigint: true });
      if (!stat) return false;
      const current = `${stat.ino} ${stat.size} ${stat.ctimeNs}`;
      if (current !== version) {
        [version, tests] = [current, undefined];
        if (stat.mode & 0o022n) throw new Failure(`other users can write to it. Run: chmod go-w ${path}`);
        tests = readText(path)
          .split("\n")
          .map((line) => line.trim())
          .filter((line) => line !== "" && !line.startsWith("#"))
          .map(compileLine);
      }
    } catch (error) {
      tests = undefined;
      log.error(`Not using ${path}: ${messageOf(error)}`);
    }
    return tests?.some((test) => test(id));
  };
}

/** As in Salt, a line matches as a name, as a glob, or as a regular expression over the whole id. */
function compileLine(line: string): Test {
  const { compileRegex }: typeof import("../formats/regex/index.ts") = require("../formats/regex/index.ts");
  const matchesGlob = compileFnmatch(line);
  // A plain host name is not taken for a regular expression, in which its dots would match any character.
  if (!/[\\^$+*?()[\]{}|]/.test(line)) return (id) => id === line;
  try {
    const regex = compileRegex(line);
    return (id) => id === line || matchesGlob(id) || Boolean(regex.fullmatch(id));
  } catch {
    return (id) => id === line || matchesGlob(id);
  }
}
