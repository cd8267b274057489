// Renders and compiles a whole tree, runs nothing, and gathers all that is wrong with it.
import type { Context } from "../../declare/context.ts";
import { listSls } from "../../files/read.ts";
import type { FileSource } from "../../files/source.ts";
import type { Place } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import { compile } from "../compile/compile.ts";
import { Loader } from "../compile/loader.ts";
import { fetchSls } from "../compile/sls-files.ts";
import { matchTop } from "../compile/top.ts";
import { nowhere, type Problem, Problems, problemText } from "../problems.ts";
import { PillarFailure, Session } from "../session.ts";
import { checkCall, checkRequisites } from "./chunks.ts";
import { type Lacks, noLacks, noteMissingFilters, scanFiles } from "./lacks.ts";
import { offlineRegistry, withStandInExtensions } from "./offline.ts";

export interface LintReport {
  /** By file and line, each once. */
  readonly problems: readonly Problem[];
  readonly lacks: Lacks;
  readonly slsCount: number;
  readonly stateCount: number;
}

export class Linter {
  private readonly problems = new Problems();
  private readonly lacks = noLacks();
  private readonly rendered = new Set<string>();
  private readonly tags = new Set<string>();
  /** Files that were read on behalf of another: included, imported, or part of the top file. */
  private readonly covered = new Set<string>();
  private readonly skippedFunctions = new Set<string>();
  /** SLS files whose rendering met a stand-in for a function's return. */
  private readonly guessed = new Set<string | undefined>();
  private current: string | undefined;

  /** The tree is this environment. */
  constructor(private readonly saltenv = "base") {}

  /** With no `names`, it checks the highstate, and then each SLS that nothing else brings in. */
  lint(caller: Context, pillar: Dict | undefined, names: readonly string[]): LintReport {
    const registry = offlineRegistry(withStandInExtensions(caller, this.saltenv), (name) => {
      this.skippedFunctions.add(name);
      this.guessed.add(this.current);
    });
    const uses = scanFiles({ ...caller, registry }, this.saltenv, this.lacks, this.problems);
    const found: Problem[] = [];
    try {
      const { context } = new Session({ ...caller, registry }, { pillar, saltenv: this.saltenv });
      found.push(...(names.length > 0 ? this.checkRun(context, names) : this.checkTree(context)));
    } catch (error) {
      if (!(error instanceof PillarFailure)) throw error;
      this.problems.error("render", error.message, nowhere);
    }
    this.reportSkipped(uses);
    const problems = inReadingOrder([...this.problems.all, ...found]);
    noteMissingFilters(problems, this.lacks);
    return { problems, lacks: this.lacks, slsCount: this.rendered.size, stateCount: this.tags.size };
  }

  private checkTree(context: Context): Problem[] {
    const { files } = context;
    const assigned = matchTop(this.noting(context), this.problems).get(this.saltenv) ?? [];
    const highstate = this.checkRun(this.noting(context), assigned);
    const alone = new Map<string, Problem[]>();
    for (const [sls, path] of fetchSls(files, this.saltenv, listSls(files, this.saltenv))) {
      if (!this.covered.has(path)) alone.set(path, this.checkRun(this.noting(context, path), [sls]));
    }
    const others = [...alone].flatMap(([path, problems]) => (this.covered.has(path) ? [] : problems));
    // The top file may give other minions these files together with the ones that they require.
    const soften = (problem: Problem) => (problem.kind === "requisite" ? asWarning(problem) : problem);
    return [...highstate, ...(assigned.length > 0 ? others.map(soften) : others)];
  }

  /** The same context, marking each file but `own` as covered when it is read. */
  private noting(context: Context, own?: string): Context {
    const { files } = context;
    const noted: FileSource = {
      environments: () => files.environments(),
      find: (saltenv, paths) => files.find(saltenv, paths),
      list: (saltenv, prefix) => files.list(saltenv, prefix),
      fetch: (saltenv, entries) => files.fetch(saltenv, entries),
      read: (saltenv, entry) => {
        if (entry.path !== own) this.covered.add(entry.path);
        return files.read(saltenv, entry);
      },
    };
    return { ...context, files: noted };
  }

  private checkRun(context: Context, names: readonly string[]): Problem[] {
    const problems = new Problems();
    const onRender = (sls: string) => {
      this.current = sls;
      this.rendered.add(sls);
    };
    const high = new Loader(context, problems, onRender).loadNames(new Map([[this.saltenv, names]]));
    // States that did not load would make sound requisites look dangling.
    const isWhole = problems.of("error").length === 0;
    const chunks = compile(high, isWhole ? problems : new Problems());
    if (problems.of("error").length === 0) checkRequisites(chunks, context, problems);
    for (const chunk of chunks) {
      this.tags.add(chunk.tag);
      checkCall(chunk, context, this.lacks, problems);
    }
    return problems.all.map((problem) =>
      problem.kind === "render" && this.guessed.has(problem.sls)
        ? asWarning({ ...problem, message: `${problem.message}\n  A call that lint did not make may be the cause.` })
        : problem,
    );
  }

  private reportSkipped(uses: ReadonlyMap<string, Place>): void {
    for (const name of this.skippedFunctions) {
      const message = `A template calls ${name}. Lint does not run it, and takes its return to be empty text.`;
      this.problems.warning("unchecked", message, () => uses.get(name));
    }
  }
}

const asWarning = (problem: Problem): Problem => ({ ...problem, severity: "warning" });

function inReadingOrder(problems: readonly Problem[]): Problem[] {
  const distinct = new Map<string, Problem>();
  for (const problem of problems) distinct.getOrInsert(problemText({ ...problem, includedFrom: [] }), problem);
  return [...distinct.values()].sort(
    ({ place: a }, { place: b }) => (a?.file ?? "").localeCompare(b?.file ?? "") || (a?.line ?? 0) - (b?.line ?? 0),
  );
}
