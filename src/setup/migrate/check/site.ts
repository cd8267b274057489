// One minion against one tree: its pillar, then its states.
import { asDict, type Dict, isTruthy } from "../../../value/value.ts";
import type { SaltConfig } from "../salt-config.ts";
import { type Finding, type Findings, unknown } from "./findings.ts";
import { MinionCompiler } from "./highstate.ts";
import type { NamedRun } from "./jobs.ts";
import type { Tree } from "./tree.ts";
import { pythonExtensions, scanTree } from "./tree-lacks.ts";
import { usesIn } from "./uses.ts";

export interface Host {
  readonly id: string;
  readonly grains: Dict;
  readonly pillar: Dict;
}

export class Site {
  /** What holds for every minion of the tree. */
  readonly doubts: readonly Finding[];
  private readonly hasExternalPillar: boolean;

  constructor(
    salt: SaltConfig,
    private readonly tree: Tree,
    findings: Findings,
  ) {
    const extensions = pythonExtensions(tree);
    findings.add(...extensions, ...scanTree(tree, "pillarFiles", findings));
    this.doubts = [...tree.faults.all, ...extensions.flatMap((extension) => doubtOver(extension, tree))];
    this.hasExternalPillar = isTruthy(salt.options.get("ext_pillar"));
  }

  /** A saltbox master compiles the pillar even of a host that stays with Salt. The cached one has the external sources. */
  host(id: string, grains: Dict, cached: Dict | undefined, own: Findings): Host | undefined {
    const compiled = new MinionCompiler(this.tree, id, grains, own).pillar(this.hasExternalPillar);
    if (cached && !cached.has("_errors")) return { id, grains, pillar: cached };
    if (this.hasExternalPillar)
      own.add(unknown("pillar", "ext_pillar", "Its external pillar is not cached, and the check runs no source."));
    return compiled && { id, grains, pillar: compiled };
  }

  /** Gives the SLS files that it uses. */
  checkStates({ id, grains, pillar }: Host, runs: Iterable<NamedRun>, own: Findings): string[] {
    const whens = asDict(pillar.get("whens") ?? grains.get("whens"));
    own.add(...usesIn({ values: pillar, role: "minion", whens, placeOf: (key) => `the pillar's ${key}` }, this.tree));
    const compiler = new MinionCompiler(this.tree, id, grains, own);
    const compileOne = (run?: NamedRun) => own.attempt("the state tree", () => compiler.states(pillar, run)) ?? [];
    return [...new Set([undefined, ...runs].flatMap(compileOne))];
  }
}

/** Any other Python module shows as a missing function or state wherever it is used. */
function doubtOver({ name, place }: Finding, { registry }: Tree): Finding[] {
  const [folder, module = ""] = name.split("/");
  if (folder === "_grains") return [unknown("extension", name, "The grains that it makes would be gone.", place)];
  const builtIn = folder === "_modules" ? registry.functionNames() : folder === "_states" ? registry.stateNames() : [];
  if (!builtIn.some((member) => member.startsWith(`${module}.`))) return [];
  return [unknown("extension", name, `saltbox would use its own '${module}' in place of this one.`, place)];
}
