// Python's virtual environments.
import { join } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { textOrOff } from "../file/arguments.ts";
import { createArgs, createCommand } from "./create.ts";
import { managed } from "./managed.ts";

const folder = arg.absolutePath("The environment's folder.");

const create = defineFunction({
  doc: "Make a virtual environment, and return the tool's `retcode`, `stdout` and `stderr`.",
  example: "/srv/app/venv",
  args: {
    path: folder,
    ...createArgs,
    pip: arg.unsupported("Every new environment has pip."),
    symlinks: arg.boolean("Link to Python instead of copying it.").default(false),
    upgrade: arg.boolean("Move an environment that venv made to the present Python.").default(false),
    user: textOrOff("The user to make it as."),
  },
  run: (args, context) =>
    dict({ ...runTool(createCommand(args.path, args, context), { runas: args.user ?? context.runas }) }),
});

const get_site_packages = defineFunction({
  doc: "Return the folder that holds an environment's packages.",
  example: "/srv/app/venv",
  args: { venv: folder },
  run: ({ venv }) =>
    runTool([join(venv, "bin/python"), "-Bc", "import sysconfig; print(sysconfig.get_path('purelib'))"]).stdout,
});

export default { functions: { create, get_site_packages }, states: { manage: managed, managed } } satisfies Module;
