// Renders the pillar files of one environment, with their includes.
import { limits } from "../config/limits.ts";
import { listSls, readSls } from "../files/read.ts";
import { hasWildcard } from "../formats/fnmatch.ts";
import { renderData } from "../render/pipeline.ts";
import { str } from "../value/repr.ts";
import { type Dict, deepCopy, isDict, isTruthy, itemsOf, typeName, type Value } from "../value/value.ts";
import { PillarFailure } from "./problems.ts";
import type { Scope } from "./scope.ts";
import type { Assignment } from "./top.ts";

interface Include {
  readonly name: string;
  /** The keys to nest its data under, outermost first. */
  readonly keys: readonly string[];
  readonly defaults: Dict | undefined;
}

interface PillarFile {
  /** Its data, less `include`. */
  readonly own: Dict;
  readonly includes: readonly Include[];
  /** The SLS name of its folder, where relative includes start. */
  readonly folder: readonly string[];
}

export class SlsLoader {
  /** As in Salt, a file that is included again gives its own data once more, but not that of its includes. */
  private readonly ownData = new Map<string, Dict>();
  /** The files that are being loaded, outermost first. */
  private readonly open: string[] = [];

  constructor(
    private readonly scope: Scope,
    private readonly assignment: Assignment,
  ) {}

  /** Merges every assigned file over `pillar`. */
  mergeOver(pillar: Dict): Dict {
    const { environment, names } = this.assignment;
    const { files, problems, merge } = this.scope;
    if (environment !== "base" && !files.environments().includes(environment)) {
      problems.add(`The top file names the environment '${environment}', which is not in pillar_roots.`);
      return pillar;
    }
    return names
      .flatMap((name) => this.expand(name))
      .reduce((merged, sls) => merge(merged, this.load(sls, new Map())), pillar);
  }

  /** A glob that fits nothing stays as it is, and so is reported as missing. */
  private expand(name: string): string[] {
    const fitting = hasWildcard(name) ? this.namesFitting(name) : [];
    return fitting.length > 0 ? fitting : [name];
  }

  private namesFitting(pattern: string): string[] {
    return listSls(this.scope.files, this.assignment.environment, pattern.replaceAll("/", "."));
  }

  private load(sls: string, inherited: Dict): Dict {
    const { config, problems, merge } = this.scope;
    const includer = this.open.length > 0 ? `, included from '${this.open.at(-1)}'` : "";
    const source = `SLS '${sls}' in environment '${this.assignment.environment}'${includer}`;
    const file = problems.attempt(source, () => this.render(sls, inherited));
    const own = file?.own ?? new Map<Value, Value>();
    this.ownData.set(sls, own);
    if (!file || file.includes.length === 0) return own;

    this.open.push(sls);
    const included: Dict[] = [];
    let variables = inherited;
    for (const { name, keys, defaults } of file.includes) {
      // As in Salt, `defaults` also reach the plain includes that follow, and all that those include.
      variables = defaults ?? variables;
      for (const target of this.resolve(name, file)) {
        const isFresh = isTruthy(defaults) && !this.open.includes(target);
        const data = (isFresh ? undefined : this.ownData.get(target)) ?? this.load(target, variables);
        if (data.size > 0) included.push(keys.reduceRight<Dict>((inner, key) => new Map([[key, inner]]), data));
      }
    }
    this.open.pop();
    const [first = own, ...rest] = config.pillar_includes_override_sls ? [own, ...included] : [...included, own];
    return rest.reduce(merge, deepCopy(first));
  }

  /** Each further leading dot goes one folder up. Salt also looks for a relative name at the root; we do so last. */
  private resolve(name: string, { folder }: PillarFile): string[] {
    const bare = name.replace(/^\.+/, "");
    const dots = name.length - bare.length;
    if (dots === 0) return this.expand(name);
    const relative = [...folder.slice(0, Math.max(0, folder.length + 1 - dots)), bare].join(".");
    const nearby = this.namesFitting(relative);
    const fitting = nearby.length > 0 ? nearby : this.namesFitting(bare);
    return fitting.length > 0 ? fitting : [relative];
  }

  private render(sls: string, variables: Dict): PillarFile | undefined {
    const { files, host, log } = this.scope;
    const { environment: saltenv, optional } = this.assignment;
    if (this.open.length > limits.pillarIncludeDepthMax) {
      throw new PillarFailure(`includes are nested more than ${limits.pillarIncludeDepthMax} deep.`);
    }
    const source = readSls(files, saltenv, sls);
    if (!source && optional.has(sls)) return undefined;
    if (!source) throw new PillarFailure("there is no such file in pillar_roots.");
    const { value, warnings } = renderData(host, { ...source, saltenv, sls }, { variables });
    // The warnings' own words quote values, which here may be secrets.
    for (const place of warnings.map((warning) => warning.split(": ")[0])) {
      log.warning(`${place}: YAML changes a string that is printed here. Print it with '| json' to keep it as it is.`);
    }
    if (!isTruthy(value)) return undefined;
    if (!isDict(value)) throw new PillarFailure(`${source.path} must hold a mapping, not a ${typeName(value)}.`);
    const includes = itemsOf(value.get("include") ?? []);
    if (!includes) throw new PillarFailure(`'include' in ${source.path} must be a list of SLS names.`);
    value.delete("include");
    return { own: value, includes: includes.flatMap(readInclude), folder: source.path.split("/").slice(0, -1) };
  }
}

function readInclude(item: Value): Include[] {
  if (!isDict(item)) return [{ name: str(item), keys: [], defaults: undefined }];
  return Array.from(item, ([name, given]) => {
    const options = given ?? new Map<Value, Value>();
    const defaults = isDict(options) ? (options.get("defaults") ?? new Map<Value, Value>()) : null;
    if (!isDict(options) || !isDict(defaults)) {
      throw new PillarFailure("an include's options must be a mapping, with 'key' and a mapping of 'defaults'.");
    }
    const key = options.get("key") ?? null;
    return { name: str(name), keys: isTruthy(key) ? str(key).split(":") : [], defaults };
  });
}
