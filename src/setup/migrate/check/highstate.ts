// Compiles what one minion would be given, from its cached grains and pillar, without running anything.
import type { Context, Registry } from "../../../declare/context.ts";
import type { FileSource } from "../../../files/source.ts";
import { parseSaltUrl } from "../../../files/url.ts";
import { compilePillar } from "../../../pillar/compile.ts";
import type { Chunk } from "../../../state/compile/chunks.ts";
import { compile } from "../../../state/compile/compile.ts";
import { Loader } from "../../../state/compile/loader.ts";
import { matchTop } from "../../../state/compile/top.ts";
import { checkCall } from "../../../state/lint/chunks.ts";
import { noLacks, TEMPLATE_BYTES_MAX } from "../../../state/lint/lacks.ts";
import { offlineRegistry } from "../../../state/lint/offline.ts";
import { Problems } from "../../../state/problems.ts";
import { Session } from "../../../state/session.ts";
import { Failure } from "../../../value/failure.ts";
import { asDict, type Dict, isTruthy, itemsOf } from "../../../value/value.ts";
import { type Finding, type Findings, firstLine, lack, note, unknown } from "./findings.ts";
import type { NamedRun } from "./jobs.ts";
import type { Tree } from "./tree.ts";
import { lackIn } from "./tree-lacks.ts";

/** The functions whose answers are the same on any host. */
const IS_PORTABLE =
  /^(?:(?:config|cp|defaults|grains|hashutil|log|match|netaddress|pillar|random|slsutil|sys|test)\.|file\.(?:basename|dirname|join|normpath)$)/;

const SEE_COMPARE = "'saltbox migrate compare' can tell.";

export class MinionCompiler {
  /** Functions that were not run, or that this host answered in the minion's place. */
  private readonly guessed = new Set<string>();
  private readonly registry: Registry;

  constructor(
    private readonly tree: Tree,
    private readonly id: string,
    private readonly grains: Dict,
    private readonly findings: Findings,
  ) {
    const offline = offlineRegistry(tree.registry, (name) => this.guessed.add(name));
    this.registry = {
      ...offline,
      findFunction: (name) => {
        const definition = offline.findFunction(name);
        if (!definition || IS_PORTABLE.test(name)) return definition;
        const call: typeof definition.call = (...args) => {
          this.guessed.add(name);
          return definition.call(...args);
        };
        return { ...definition, call };
      },
    };
  }

  /** From the pillar tree alone. With external sources, an error may come from their absence. */
  pillar(hasExternal: boolean): Dict | undefined {
    this.guessed.clear();
    try {
      return compilePillar(this.tree.contextFor(this.id, this.grains, new Map(), this.registry), {});
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const cause = error.message.split("\n")[1] ?? error.message;
      const isSure = this.guessed.size === 0 && !hasExternal && this.tree.faults.all.length === 0;
      const doubt = "Its pillar did not compile without commands and external sources:";
      this.findings.add(
        isSure
          ? lack("pillar", "pillar", `Its pillar does not compile: ${cause}`)
          : unknown("pillar", "pillar", `${doubt} ${cause}`),
      );
      return undefined;
    }
  }

  /** The highstate, or else the named run. Gives the SLS files that it is made of, with their includes. */
  states(pillar: Dict, run?: NamedRun): string[] {
    this.guessed.clear();
    const { tree, findings } = this;
    const named = new Map<string, Finding>();
    const files = this.noting((found) => named.set(`${found.place}`, found));
    const caller = tree.contextFor(this.id, this.grains, pillar, this.registry, files);
    const { context } = new Session(caller, { pillar: run?.pillar, saltenv: run?.saltenv });
    const [problems, lacks, used] = [new Problems(), noLacks(), new Set<string>()];
    const matches = run ? new Map([[run.saltenv, run.names]]) : matchTop(context, problems);
    const high = new Loader(context, problems, (sls) => used.add(sls)).loadNames(matches);
    // States that did not load would make sound ones look broken.
    const chunks = compile(high, problems.of("error").length === 0 ? problems : new Problems());
    for (const chunk of chunks) checkCall(chunk, context, lacks, problems);

    const guesses = [...this.guessed].sort().join(", ");
    const [saltenv] = matches.keys();
    for (const problem of problems.all) {
      const place = tree.placeOf(problem.place, saltenv);
      const found = lackIn(problem, lacks, place) ?? (problem.kind === "render" ? named.get(`${place}`) : undefined);
      if (found) {
        findings.add(found);
        named.delete(`${place}`);
      } else if (problem.severity === "error" && !(run && problem.kind === "missing-sls")) {
        const message = firstLine(problem.message);
        // A job may have failed in Salt too.
        const isSure = guesses === "" && !run && tree.faults.all.length === 0;
        findings.add(
          isSure
            ? lack("compile", problem.kind, message, place)
            : unknown("compile", problem.kind, `${message} ${SEE_COMPARE}`, place),
        );
      }
    }
    // With true answers, a branch that was not taken will not be taken on the host either.
    for (const { name, place } of guesses === "" ? [] : named.values())
      findings.add(
        unknown("function", name, `There is no function '${name}', which may be called. ${SEE_COMPARE}`, place),
      );
    if (guesses !== "")
      findings.add(note("compile", "guessed", `Its templates call ${guesses}, which only the host can answer.`));
    findings.add(...chunks.flatMap((chunk) => this.templateLacks(chunk, context)));
    return [...used];
  }

  /** The tree, telling of each missing function that a file names when that file is read. */
  private noting(onLack: (found: Finding) => void): FileSource {
    const { files } = this.tree;
    return {
      ...files,
      read: (saltenv, entry) => {
        const content = files.read(saltenv, entry);
        if (entry.size <= TEMPLATE_BYTES_MAX) this.tree.functionsLackedBy(content).forEach(onLack);
        return content;
      },
    };
  }

  /** A managed file's template renders only when its state runs, so it is read as text. */
  private templateLacks({ module, args, saltenv = "base" }: Chunk, { files }: Context): Finding[] {
    if (module !== "file" || !isTruthy(args.get("template"))) return [];
    const sources = itemsOf(args.get("source")) ?? [args.get("source") ?? null];
    for (const source of sources) {
      const url = typeof source === "string" ? source : asDict(source).keys().next().value;
      const served = typeof url === "string" && parseSaltUrl(url, saltenv);
      if (!served) continue;
      const below = files.list(served.saltenv, `${served.path.replace(/\/$/, "")}/`).files;
      const entries = files.find(served.saltenv, [served.path, ...below]).filter((entry) => entry !== undefined);
      if (entries.length === 0) continue;
      return entries
        .filter(({ size }) => size <= TEMPLATE_BYTES_MAX)
        .flatMap((entry) => this.tree.functionsLackedBy(this.tree.files.read(served.saltenv, entry)));
    }
    return [];
  }
}
