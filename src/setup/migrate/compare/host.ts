// Compiles this host's highstate with salt-call and with saltbox, which works from Salt's settings.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { minionConfig } from "../../../config/minion.ts";
import { type Context, type Registry, silentJob } from "../../../declare/context.ts";
import { Logger } from "../../../host/log.ts";
import { createContext } from "../../../modules/context.ts";
import { pythonText } from "../../../modules/extensions/folder.ts";
import { registryWithExtensions } from "../../../modules/extensions/registry.ts";
import { localSite } from "../../../modules/local-site.ts";
import { compileSound, loaderFor, matchWithExtensions } from "../../../modules/state/invoke.ts";
import { chunkValue } from "../../../state/compile/chunks.ts";
import { checkCall, checkRequisites } from "../../../state/lint/chunks.ts";
import { noLacks } from "../../../state/lint/lacks.ts";
import { type Problem, Problems, problemText } from "../../../state/problems.ts";
import { PillarFailure, Session } from "../../../state/session.ts";
import { ArgumentFailure, errorCode, Failure } from "../../../value/failure.ts";
import { jidAt } from "../../../value/jid.ts";
import { str } from "../../../value/repr.ts";
import { type Dict, dict, isDict, itemsOf } from "../../../value/value.ts";
import { carriedOptions } from "../../move/settings.ts";
import { SaltConfig } from "../salt-config.ts";
import { aboutState, differences } from "./diff.ts";
import { type Difference, differenceOf, type Outcome, outcomeOf } from "./outcome.ts";
import { SaltCall, SaltEnded, type SaltOnHost } from "./salt-call.ts";
import { saltSite, withSaltsLink } from "./salt-site.ts";

export function compareHere(host: SaltOnHost): Outcome {
  let id = "local";
  let folder: string | undefined;
  try {
    const { options, cacheDir } = new SaltConfig(host.configDir, "minion");
    folder = folderIn(cacheDir);
    using salt = new SaltCall(host, folder);
    id = str(salt.call("config.get", ["id"]));
    const theirs = saltsLowData(salt);
    const own = {
      id,
      root_dir: options.get("root_dir"),
      config_dir: host.configDir,
      file_client: host.isLocal ? "local" : undefined,
    };
    const ours = compileOurs(salt, new Map([...carriedOptions(host.configDir), ...dict(own)]), folder);
    salt.throwIfEnded();
    const found = [...(ours.low ? differences(theirs, ours.low) : []), ...ours.faults];
    const details = { states: theirs.length, differences: found, warnings: ours.warnings };
    return outcomeOf(id, found.length > 0 ? "different" : "same", details);
  } catch (error) {
    if (!(error instanceof Failure || error instanceof SaltEnded)) throw error;
    return outcomeOf(id, "error", { error: error.message });
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}

/** Salt's cache is under its `root_dir`, where saltbox's paths must be too. */
function folderIn(cacheDir: string): string {
  try {
    mkdirSync(cacheDir, { recursive: true });
    return mkdtempSync(join(cacheDir, "saltbox-compare-"));
  } catch (error) {
    throw new Failure(`Cannot write in ${cacheDir} (${errorCode(error)}). Run as the user who runs salt-call.`);
  }
}

function saltsLowData(salt: SaltCall): Dict[] {
  // Compiling need not wait for a state run.
  const returned = salt.call("state.show_lowstate", [], dict({ concurrent: true }));
  const items = itemsOf(returned) ?? [returned];
  if (items.every(isDict)) return [...items];
  throw new Failure(`Salt cannot compile the highstate:\n${items.map((item) => str(item)).join("\n")}`);
}

/** The settings are those that a move would carry over. All that saltbox writes goes into `folder`. */
function contextFor(salt: SaltCall, options: Dict, folder: string): Context {
  const places = { cachedir: join(folder, "cache"), data_dir: join(folder, "data"), sock_dir: join(folder, "run") };
  const config = minionConfig(new Map([...options, ...dict({ ...places, __cli: "salt-call" })]));
  const isLocal = config.file_client === "local";
  const registry = registryWithExtensions(config);
  return createContext({
    config,
    registry: isLocal ? registry : withSaltsLink(registry, salt),
    site: isLocal ? localSite(config) : saltSite(salt),
    job: silentJob(jidAt(Date.now())),
    log: new Logger("quiet"),
  });
}

interface Compiled {
  /** Undefined if it does not compile. */
  readonly low?: Dict[];
  readonly faults: Difference[];
  readonly warnings: string[];
}

function compileOurs(salt: SaltCall, options: Dict, folder: string): Compiled {
  const broken = (saltbox: string) => differenceOf("compile", { saltbox });
  let session: Session;
  try {
    session = new Session(contextFor(salt, options, folder), {});
  } catch (error) {
    if (!(error instanceof PillarFailure || error instanceof ArgumentFailure)) throw error;
    return { faults: [broken(error.message)], warnings: [] };
  }
  const matches = matchWithExtensions(session);
  const chunks = compileSound(session, loaderFor(session).loadNames(matches));
  const { context, problems } = session;
  const textsOf = (list: readonly Problem[]) => list.map(problemText);
  const warnings = textsOf(problems.takeWarnings());
  if (!chunks) return { faults: textsOf(problems.all).map(broken), warnings };

  const checking = { ...context, registry: withoutPython(context) };
  const faults = chunks.flatMap((chunk) => {
    const own = new Problems();
    checkCall(chunk, checking, noLacks(), own);
    warnings.push(...textsOf(own.takeWarnings()));
    return textsOf(own.all).map((saltbox) => differenceOf("refused", { ...aboutState(chunkValue(chunk)), saltbox }));
  });
  checkRequisites(chunks, checking, problems);
  faults.push(...textsOf(problems.all).map((saltbox) => differenceOf("refused", { saltbox })));
  return { low: chunks.map(chunkValue), faults, warnings: [...new Set(warnings)] };
}

/** For a module that is only there in Python, the registry has a stand-in that fails when it runs. */
function withoutPython({ registry }: Context): Registry {
  const real = <Found extends { doc: string }>(kind: string, name: string, found: Found | undefined) =>
    found?.doc === pythonText(`_${kind}/${name.split(".")[0]}.py`) ? undefined : found;
  return {
    ...registry,
    findFunction: (name) => real("modules", name, registry.findFunction(name)),
    findState: (name) => real("states", name, registry.findState(name)),
  };
}
