// Applies a patch with the system's `patch`.
import { dirname } from "node:path";
import { callFunction, defineFunction } from "../../../declare/function.ts";
import { defineState, type Plan, refuse, unchanged } from "../../../declare/state.ts";
import type { StepResult } from "../../../declare/steps.ts";
import { splitShellWords } from "../../../formats/shell-words.ts";
import { entryBehind, followLinks } from "../../../host/entry.ts";
import { type Answer, query } from "../../../host/query.ts";
import { arg } from "../../../value/arg.ts";
import { Failure, Missing } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { dict, itemsOf } from "../../../value/value.ts";
import { anyPath, managedPath, templateArgs, templateVariables, textOrOff } from "../arguments.ts";
import { managedArgs } from "../managed-arguments.ts";
import { requireSource, sourceList } from "../source.ts";
import { renderSource } from "../template.ts";
import { readBytes } from "../text.ts";
import { missingFile } from "./editable.ts";
import { PLAIN_DOWNLOAD } from "./sources.ts";

const options = arg
  .custom("More options for patch.", "text or a list", (value) =>
    typeof value === "string" ? splitShellWords(value) : itemsOf(value)?.map(str),
  )
  .default("");

const RESERVED_OPTION = /^(?:-[Nro]|--forward|--reject-file|--output)/;

/** Ours come first, so that the user's can override them. */
function commandLine(target: string, given: readonly string[], strip = 0): string[] {
  const isFolder = entryBehind(target)?.kind === "directory";
  const place = isFolder ? [`--directory=${target}`] : ["--", followLinks(target)];
  return ["patch", ...(isFolder ? [`--strip=${strip}`] : []), ...given, ...place];
}

const changesOf = ({ retcode, stdout, stderr }: Answer) => dict({ retcode, stdout, stderr });

const patchArgs = {
  name: managedPath("The file, or the folder, to patch."),
  source: sourceList("The patch: salt://, http://, https://, file:// or a local path."),
  source_hash: managedArgs.source_hash,
  source_hash_name: managedArgs.source_hash_name,
  skip_verify: managedArgs.skip_verify,
  template: textOrOff("The engine that renders the patch, such as `jinja`."),
  ...templateArgs,
  options,
  reject_file: arg.absolutePath("Where a real run saves the parts that do not apply.").optional(),
  strip: arg.integer("For a folder, how many leading parts to drop from each path in the patch.", 0).default(0),
  saltenv: managedArgs.saltenv,
};

export const patchState = defineState({
  doc: "Apply a patch, unless it is applied already. One that does not apply as a whole changes nothing.",
  args: patchArgs,
  observe(args, context) {
    const reserved = args.options.filter((option) => RESERVED_OPTION.test(option));
    if (reserved.length > 0) throw new Failure(`These options cannot be used: ${reserved.join(", ")}.`);
    if (!entryBehind(args.name)) throw missingFile(args.name);
    if (args.reject_file && entryBehind(dirname(args.reject_file))?.kind !== "directory") {
      throw new Missing(`The folder of ${args.reject_file} does not exist.`);
    }
    const source = requireSource(context, { ...PLAIN_DOWNLOAD, ...args });
    const stdin = args.template
      ? renderSource(context, source, { engine: args.template, variables: templateVariables(args) })
      : readBytes(source.fetch());
    const argv = (...own: string[]) => commandLine(args.name, [...args.options, ...own], args.strip);
    const trial = query(argv("--dry-run", "--forward", "--batch"), { stdin });
    const isApplied = trial.retcode === 1 && query(argv("--dry-run", "--reverse", "--force"), { stdin }).retcode === 0;
    const applying = argv("--forward", "--batch", "--reject-file=-");
    const rejecting =
      args.reject_file && argv("--forward", "--batch", "--output=-", `--reject-file=${args.reject_file}`);
    return { stdin, trial, isApplied, applying, rejecting };
  },
  plan({ name }, { stdin, trial, isApplied, applying, rejecting }): Plan {
    if (isApplied) return unchanged(`The patch is already applied to ${name}`);
    if (trial.retcode === 0) {
      const changes = ([result]: readonly StepResult[]) => changesOf(result?.answer ?? trial);
      return {
        kind: "change",
        steps: [{ op: "tool", argv: applying, stdin }],
        predicted: { result: null, comment: `${name} is set to be patched`, changes: changesOf(trial) },
        applied: (results) => ({ result: true, comment: `Patched ${name}`, changes: changes(results) }),
      };
    }
    const comment = `The patch does not apply to ${name}, so nothing was changed.\n${trial.stderr || trial.stdout}`;
    if (!rejecting) return refuse(comment);
    const failure = { result: false, comment, changes: dict() };
    const command = { line: rejecting, stdin, isQuiet: true };
    return { kind: "change", steps: [{ op: "run", command }], predicted: failure, applied: () => failure };
  },
});

export const patch = defineFunction({
  doc: "Run patch, and return its pid, retcode, stdout and stderr.",
  example: "/opt/app /tmp/fix.patch options=-p1",
  args: {
    originalfile: anyPath("The file, or the folder, to patch."),
    patchfile: anyPath("The patch."),
    options,
    dry_run: arg.boolean("Only try it.").default(false),
  },
  run(args, context) {
    const own = ["--forward", "--reject-file=-", `--input=${args.patchfile}`, ...(args.dry_run ? ["--dry-run"] : [])];
    return callFunction(context, "cmd.run_all", [commandLine(args.originalfile, [...own, ...args.options])]);
  },
});
