// What the configuration says of an id whose key is offered: auto_accept, autosign_file and autoreject_file.
import type { BigIntStats } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { limits } from "../../config/limits.ts";
import type { MasterConfig } from "../../config/master.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import type { Logger } from "../../host/log.ts";
import { decodeText } from "../../host/text-file.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";

type Test = (id: string) => boolean;

type Verdict = "accepted" | "rejected" | "pending";

export function keyVerdicts(config: MasterConfig, log: Logger): (id: string) => Promise<Verdict> {
  const rejects = idList(log);
  const accepts = idList(log);
  return async (id) => {
    const isRejected = await rejects(config.autoreject_file, id);
    if (isRejected) return "rejected";
    // If the list of ids to reject cannot be read, nothing is let in unasked.
    return isRejected === false && (config.auto_accept || (await accepts(config.autosign_file, id)))
      ? "accepted"
      : "pending";
  };
}

/** Follows the file as it changes. Undefined means that it is there but cannot be trusted or read. */
function idList(log: Logger): (path: string | undefined, id: string) => Promise<boolean | undefined> {
  let known: { version: string; tests: Promise<Test[] | undefined> } | undefined;
  return async (path, id) => {
    if (path === undefined) return false;
    const refuse = (error: unknown) => void log.error(`Not using ${path}: ${messageOf(error)}`);
    try {
      const status = await stat(path, { bigint: true });
      const version = `${path} ${status.ino} ${status.size} ${status.ctimeNs}`;
      if (version !== known?.version) known = { version, tests: readTests(path, status).catch(refuse) };
      return (await known.tests)?.some((test) => test(id));
    } catch (error) {
      return errorCode(error) === "ENOENT" ? false : refuse(error);
    }
  };
}

async function readTests(path: string, status: BigIntStats): Promise<Test[]> {
  if (status.mode & 0o022n) throw new Failure(`other users can write to it. Run: chmod go-w ${path}`);
  if (!status.isFile() || status.size > limits.sourceBytesMax)
    throw new Failure(`it must be a regular file of at most ${limits.sourceBytesMax} bytes.`);
  return decodeText(await readFile(path), path)
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map(compileLine);
}

/** As in Salt, a line matches as a name, as a glob, or as a regular expression over the whole id. */
function compileLine(line: string): Test {
  const { compileRegex }: typeof import("../../formats/regex/index.ts") = require("../../formats/regex/index.ts");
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
