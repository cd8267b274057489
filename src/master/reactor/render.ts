// In a worker: renders one reaction file for one event.
import { existsSync, globSync } from "node:fs";
import { BEACON_EVENT_KEY } from "../../beacons/messages.ts";
import { limits } from "../../config/limits.ts";
import type { MasterConfig } from "../../config/master.ts";
import { type Context, silentJob } from "../../declare/context.ts";
import { renderHost } from "../../declare/render-host.ts";
import { openFileRoots } from "../../files/configured.ts";
import { HashCache } from "../../files/hash.ts";
import { readSource } from "../../files/read.ts";
import type { FileSource } from "../../files/source.ts";
import { parseSaltUrl } from "../../files/url.ts";
import { compileFnmatch, hasWildcard } from "../../formats/fnmatch.ts";
import { Logger } from "../../host/log.ts";
import { readText } from "../../host/text-file.ts";
import { withTimeLimit } from "../../host/time-limit.ts";
import { createContext } from "../../modules/context.ts";
import { masterContext } from "../../modules/master-site.ts";
import { type RenderSource, renderData } from "../../render/pipeline.ts";
import { StandIns } from "../../render/stand-ins.ts";
import { decodeDict } from "../../value/codec.ts";
import { explain, Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, deepCopy, dict } from "../../value/value.ts";
import { pack } from "../../wire/frame.ts";
import type { Service } from "../workers/services.ts";
import { readDeclarations } from "./declarations.ts";
import { type Reaction, reactionOf } from "./reaction.ts";

export interface Rendered {
  /** For a glob: the files that it stands for, which are rendered one by one. */
  readonly files: readonly string[];
  readonly reactions: readonly Reaction[];
  readonly errors: readonly string[];
}

const SALTENV = "base";
const WARNINGS_MAX = 1000;

/** Its answer is a packed `Rendered`. */
export function reactionService(config: MasterConfig): Service {
  const log = new Logger(config.log_level ?? "warning", config.log_format);
  const job = silentJob("");
  const master = masterContext(config, job, log);
  const hashes = new HashCache();
  const warned = new Set<string>();
  function warn(message: string): void {
    // A warning may quote an event's field, so there is no end to the different ones.
    if (warned.has(message) || warned.size >= WARNINGS_MAX) return;
    log.warning(message);
    warned.add(message);
  }

  /** As in Salt, it has the master's grains and an empty pillar. No render sees another's changes to them. */
  function contextWith(files: FileSource): Context {
    const site = { ...master.site, openFiles: () => files, cachedPillar: () => new Map() };
    const context = createContext({ config: master.config, registry: master.registry, site, job, log });
    let grains: Dict | undefined;
    return Object.defineProperty(context, "grains", { get: () => (grains ??= deepCopy(master.grains)) });
  }

  function render(file: string, tag: string, data: Dict): Rendered {
    using files = openFileRoots(config, log, hashes);
    const source = read(file, files);
    if (!source) return { files: expand(file, files), reactions: [], errors: [] };
    const standIns = new StandIns(deepCopy([tag, data]));
    const scope = { standIns, config, sender: data.get("id"), warn };
    const reactions: Reaction[] = [];
    const errors: string[] = [];
    try {
      const host = Object.assign(renderHost(contextWith(files)), { standIns });
      const document = renderData(host, source, { variables: dict({ tag, data }) });
      for (const declaration of readDeclarations(document, source.path, standIns)) {
        try {
          reactions.push(reactionOf(declaration, scope));
        } catch (error) {
          errors.push(`${declaration.place}: ${explain(error)}`);
        }
      }
    } catch (error) {
      errors.push(explain(error));
    }
    // A file's reactions may depend on one another, so it starts all of them or none.
    return {
      files: [],
      reactions: errors.length > 0 ? [] : reactions,
      errors: errors.map((text) => standIns.hide(text)),
    };
  }

  return (request) => {
    const [file, tag] = [str(request.get("file") ?? ""), str(request.get("tag") ?? "")];
    try {
      const data = decodeDict(request.get("data") as Uint8Array);
      // Some beacons use names as keys, and files loop over them.
      if (tag.startsWith("salt/beacon/")) data.delete(BEACON_EVENT_KEY);
      return packed(withTimeLimit("The reaction file", limits.reactionMsMax, () => render(file, tag, data)));
    } catch (error) {
      return packed({ files: [], reactions: [], errors: [explain(error)] });
    }
  };
}

const packed = (rendered: Rendered): Uint8Array => Buffer.concat(pack(rendered));

function read(file: string, files: FileSource): RenderSource | undefined {
  const url = parseSaltUrl(file, SALTENV);
  if (!url) return existsSync(file) ? { text: readText(file), path: file, saltenv: SALTENV } : undefined;
  const found = readSource(files, url.saltenv, url.path);
  return found && { ...found, saltenv: url.saltenv };
}

function expand(pattern: string, files: FileSource): string[] {
  const url = parseSaltUrl(pattern, SALTENV);
  if (!hasWildcard(url?.path ?? pattern)) throw new Failure(`The file ${pattern} does not exist.`);
  const found = url ? servedFiles(url.path, url.saltenv, files) : globSync(pattern).sort();
  if (found.length === 0) throw new Failure(`No file matches ${pattern}.`);
  return found;
}

/** As on disk, a wildcard stays within one folder. */
function servedFiles(pattern: string, saltenv: string, files: FileSource): string[] {
  const matches = compileFnmatch(pattern);
  return files
    .list(saltenv, pattern.replace(/[*?[].*$/s, ""))
    .files.filter((path) => matches(path) && path.split("/").length === pattern.split("/").length)
    .map((path) => `salt://${path}${saltenv === SALTENV ? "" : `?saltenv=${saltenv}`}`);
}
