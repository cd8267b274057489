// The command that makes a Python virtual environment, with virtualenv or with Python's own venv.
import { basename } from "node:path";
import type { Context } from "../../declare/context.ts";
import { findProgram } from "../../host/program-path.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { textOrOff } from "../file/arguments.ts";
import { commaList } from "../pip/arguments.ts";

export const createArgs = {
  venv_bin: textOrOff(
    "The program that makes it, or `venv` for Python's own. By default, the pillar's `venv_bin`, or else virtualenv if it is installed.",
  ),
  system_site_packages: arg.boolean("Let it see the system's packages.").default(false),
  distribute: arg.unsupported("setuptools has replaced it."),
  clear: arg.boolean("Empty it and start again.").default(false),
  python: textOrOff("The Python to build it on."),
  extra_search_dir: commaList("Folders in which virtualenv looks for pip and setuptools."),
  never_download: arg.boolean("Keep virtualenv from downloading pip and setuptools.").default(false),
  prompt: textOrOff("What the shell's prompt shows when it is active."),
};

type CreateArgs = ArgValues<typeof createArgs> & { readonly symlinks?: boolean; readonly upgrade?: boolean };

export function createCommand(path: string, args: CreateArgs, context: Context): string[] {
  const program = args.venv_bin ?? String(context.pillar().get("venv_bin") ?? findProgram("virtualenv") ?? "venv");
  const isVenv = basename(program).includes("venv");
  if (args.python?.includes("/") && !findProgram(args.python))
    throw new Missing(`There is no Python at ${args.python}.`);
  if (isVenv && args.extra_search_dir.length > 0) throw new Failure("extra_search_dir needs virtualenv, not venv.");
  if (isVenv && program !== "venv" && args.python) throw new Failure(`${program} cannot choose a Python. Use venv.`);
  if (!isVenv && args.upgrade) throw new Failure("upgrade needs venv, not virtualenv.");
  const options = [
    args.system_site_packages && "--system-site-packages",
    args.clear && "--clear",
    args.symlinks && "--symlinks",
    args.upgrade && "--upgrade",
    args.prompt && `--prompt=${args.prompt}`,
    !isVenv && args.python && `--python=${args.python}`,
    !isVenv && args.never_download && "--never-download",
    ...args.extra_search_dir.map((folder) => `--extra-search-dir=${folder}`),
  ].filter((option) => typeof option === "string");
  return [...(program === "venv" ? [args.python ?? "python3", "-m", "venv"] : [program]), ...options, path];
}
