// The `ext_pillar` sources. One that fails is an error, never empty data.
import { limits } from "../config/limits.ts";
import { bind } from "../declare/bind.ts";
import { parseJson } from "../formats/json.ts";
import { splitShellWords } from "../formats/shell-words.ts";
import { loadYaml } from "../formats/yaml/load.ts";
import { runProgram } from "../host/run.ts";
import { decodeText } from "../host/text-file.ts";
import { type ArgTable, type ArgValues, arg } from "../value/arg.ts";
import { str } from "../value/repr.ts";
import { type Dict, isDict, itemsOf, typeName, type Value } from "../value/value.ts";
import { fileTreeArgs, readFileTree } from "./file-tree.ts";
import { PillarFailure } from "./problems.ts";
import type { Scope } from "./scope.ts";

type Source = (given: Value, scope: Scope) => Value;

/** A source's arguments are a mapping, a list or a single value. */
const source =
  <Table extends ArgTable>(table: Table, read: (args: ArgValues<Table>, scope: Scope) => Value): Source =>
  (given, scope) =>
    read(isDict(given) ? bind(table, [], given) : bind(table, itemsOf(given) ?? [given], new Map()), scope);

const commandSource = (parse: (text: string, name: string) => Value) =>
  source({ command: arg.string("The command line. `%s` stands for the minion's id.") }, ({ command }, { config }) =>
    parse(runCommand(command, config.id, config.ext_pillar_timeout), "its output"),
  );

const SOURCES = new Map<string, Source>([
  ["cmd_json", commandSource(parseJson)],
  ["cmd_yaml", commandSource(loadYaml)],
  ["file_tree", source(fileTreeArgs, readFileTree)],
]);

export const EXTERNAL_SOURCES: readonly string[] = [...SOURCES.keys()];

/** Merges each source over `pillar`, in order. */
export function mergeExternal(scope: Scope, pillar: Dict): Dict {
  let merged = pillar;
  for (const [index, entry] of scope.config.ext_pillar.entries()) {
    if (!isDict(entry)) scope.problems.add(`ext_pillar entry ${index + 1} must have the form 'NAME: ARGUMENTS'.`);
    for (const [name, given] of isDict(entry) ? entry : []) {
      const data = scope.problems.attempt(`ext_pillar entry ${index + 1} (${str(name)})`, () =>
        read(str(name), given, scope),
      );
      if (data) merged = scope.merge(merged, data);
    }
  }
  return merged;
}

function read(name: string, given: Value, scope: Scope): Dict {
  const readSource = SOURCES.get(name);
  if (!readSource) throw new PillarFailure(`saltbox has no such source. It has ${EXTERNAL_SOURCES.join(", ")}.`);
  const data = readSource(given, scope) ?? new Map<Value, Value>();
  if (!isDict(data)) throw new PillarFailure(`it must give a mapping, not a ${typeName(data)}.`);
  return data;
}

const SHELL_OPERATOR = /^(\|\|?|&&?|;|\d?>>?(&\d|\/\S*)?|<)$/;
const STDERR_CHARACTERS_SHOWN = 2000;

/** The id is put in after splitting, so it stays one operand whatever it holds. */
function runCommand(command: string, id: string, timeoutSeconds: number): string {
  const words = splitShellWords(command);
  const unquoted = command.replace(/'[^']*'|"(\\.|[^"\\])*"|\\./gs, "_").split(/\s+/);
  if (unquoted.some((word) => SHELL_OPERATOR.test(word))) {
    throw new PillarFailure(`its command runs with no shell. For pipes, write: sh -c 'SCRIPT "$1"' sh %s`);
  }
  if (command.includes("%s") && /^-|^\.\.?$|[/\0]/.test(id)) {
    throw new PillarFailure("the minion's id could be taken for an option or a path.");
  }
  const argv = words.map((word) => word.split("%s").join(id));
  const { retcode, stdout, stderr, timedOut } = runProgram(argv, {
    timeoutMs: timeoutSeconds * 1000,
    outputBytesMax: limits.sourceBytesMax,
  });
  if (timedOut) throw new PillarFailure(`its command did not finish within ${timeoutSeconds} s (ext_pillar_timeout).`);
  if (retcode !== 0) {
    const ending = retcode < 0 ? `was ended by signal ${-retcode}` : `exited with status ${retcode}`;
    const complaint = Buffer.from(stderr).toString().trim().slice(-STDERR_CHARACTERS_SHOWN);
    throw new PillarFailure(`'${argv[0]}' ${ending}. ${complaint}`.trim(), `its command ${ending}.`);
  }
  if (stdout.length >= limits.sourceBytesMax) {
    throw new PillarFailure(`its command printed more than the limit of ${limits.sourceBytesMax} bytes.`);
  }
  return decodeText(stdout, "its output");
}
