// A Salt installation's state tree and pillar tree, opened so that nothing in them runs and no one file stops a check.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { limits } from "../../../config/limits.ts";
import { type MinionConfig, minionConfig, minionKeys, withOptions } from "../../../config/minion.ts";
import type { Roots } from "../../../config/shared.ts";
import { type Context, type Registry, silentJob } from "../../../declare/context.ts";
import { openFileRoots, openPillarRoots } from "../../../files/configured.ts";
import type { RootsSource } from "../../../files/roots.ts";
import type { Content, FileEntry, FileSource } from "../../../files/source.ts";
import { Logger } from "../../../host/log.ts";
import { createContext } from "../../../modules/context.ts";
import { localSite } from "../../../modules/local-site.ts";
import { registry as builtIn } from "../../../modules/registry.ts";
import { findRunner } from "../../../runners/registry.ts";
import { functionsNamedIn } from "../../../state/lint/lacks.ts";
import { withStandInExtensions } from "../../../state/lint/offline.ts";
import { type Place, placeText } from "../../../value/failure.ts";
import { jidAt } from "../../../value/jid.ts";
import { updateDeep } from "../../../value/merge.ts";
import { type Dict, deepCopy, dict } from "../../../value/value.ts";
import { type Finding, Findings, lack, unknown } from "./findings.ts";
import { acceptedOptions } from "./settings.ts";
import type { Abilities } from "./uses.ts";

export class Tree implements Abilities, Disposable {
  readonly config: MinionConfig;
  readonly files: FileSource;
  readonly pillarFiles: FileSource;
  readonly registry: Registry;
  /** `__env__` stands for any name, so only a job can say which. */
  readonly environments: readonly string[];
  /** The files and folders that cannot be read. With any, no compile can be trusted. */
  readonly faults: Findings;
  private readonly lackedByFile = new Map<string, Finding[]>();
  private readonly sources: readonly RootsSource[];

  constructor(
    options: Dict,
    private readonly findings: Findings,
  ) {
    this.faults = new Findings(findings);
    // External pillars and gpg would run commands.
    const offline = {
      ext_pillar: [],
      decrypt_pillar: [],
      gpg_decrypt: false,
      file_client: "local",
      __cli: "salt-call",
    };
    const own = dict({ ...offline, render_timeout: limits.checkRenderMsMax / 1000 });
    this.config = minionConfig(new Map([...acceptedOptions(options, minionKeys), ...own]));
    const warning = (text: string) => findings.add(lack("setting", "fileserver_link_folders", text));
    const [states, pillar] = [openFileRoots(this.config, { warning }), openPillarRoots(this.config)];
    this.sources = [states, pillar];
    this.files = this.forgiving(states, this.config.file_roots);
    this.pillarFiles = this.forgiving(pillar, this.config.pillar_roots);
    this.environments = states.environments().filter((name) => name !== "__env__");
    const { files } = this;
    for (const source of [files, this.pillarFiles]) {
      for (const saltenv of source.environments()) source.find(saltenv, source.list(saltenv, "").files);
    }
    this.registry = this.environments.reduce(
      (registry, name) => withStandInExtensions({ registry, files }, name),
      builtIn,
    );
  }

  readonly hasRunner = (name: string): boolean =>
    findRunner(name) !== undefined || this.serves(`_runners/${name.split(".")[0]}.ts`);

  serves(path: string): boolean {
    return this.environments.some((saltenv) => this.files.find(saltenv, [path])[0]);
  }

  /** The missing functions that a template names, in any branch. */
  functionsLackedBy({ bytes, localPath }: Content): Finding[] {
    return this.lackedByFile.getOrInsertComputed(localPath, () =>
      [...functionsNamedIn(Buffer.from(bytes).toString())]
        .filter(([name]) => !this.registry.findFunction(name))
        .map(([name, line]) => lack("function", name, `There is no function '${name}'.`, `${localPath}:${line}`)),
    );
  }

  /** With the file's whole path. */
  placeOf(place: Place | undefined, saltenv = "base", roots = this.config.file_roots): string | undefined {
    return place && placeText({ ...place, file: pathIn(roots, saltenv, place.file) });
  }

  /** The pillar is given, not compiled. The caller decides which functions may run. */
  contextFor(id: string, grains: Dict, pillar: Dict, registry = this.registry, files = this.files): Context {
    const config = withOptions(this.config, dict({ id }));
    return createContext({
      config,
      grains: deepCopy(grains).set("id", id),
      registry,
      site: {
        ...localSite(config),
        openFiles: () => files,
        cachedPillar: () => pillar,
        compilePillar: (_, { override }) => updateDeep(deepCopy(pillar), override ?? new Map()),
      },
      job: silentJob(jidAt(Date.now())),
      log: new Logger("quiet"),
    });
  }

  [Symbol.dispose](): void {
    for (const source of this.sources) source[Symbol.dispose]();
  }

  private forgiving(source: RootsSource, roots: Roots): FileSource {
    const { attempt } = this.faults;
    const findOne = (saltenv: string, path: string): FileEntry | undefined => {
      const whole = pathIn(roots, saltenv, path);
      // Finding a file hashes it, and no template can be this large.
      const size = whole === path ? 0 : Bun.file(whole).size;
      if (size <= limits.sourceBytesMax || size === Infinity)
        return attempt(whole, () => source.find(saltenv, [path])[0]);
      if (path.endsWith(".sls"))
        this.findings.add(
          unknown("file", whole, `It has ${size} bytes; the limit is ${limits.sourceBytesMax}.`, whole),
        );
      return { path, hash: "", size, mode: 0 };
    };
    const entries = new Map<string, FileEntry | undefined>();
    return {
      environments: () => source.environments(),
      find: (saltenv, paths) =>
        paths.map((path) => entries.getOrInsertComputed(`${saltenv}\0${path}`, () => findOne(saltenv, path))),
      list: (saltenv, prefix) =>
        attempt(roots.get(saltenv)?.join(", ") ?? saltenv, () => source.list(saltenv, prefix)) ?? NO_FILES,
      fetch: (saltenv, found) =>
        source.fetch(
          saltenv,
          found.filter(({ hash }) => hash !== ""),
        ),
      read: (saltenv, entry) => source.read(saltenv, entry),
    };
  }
}

const NO_FILES = { files: [], folders: [], links: [] };

function pathIn(roots: Roots, saltenv: string, path: string): string {
  const folders = [...(roots.get(saltenv) ?? []), ...[...roots.values()].flat()];
  const found = folders.map((folder) => join(folder, path)).find((whole) => existsSync(whole));
  return found === undefined ? path : realpathSync(found);
}
