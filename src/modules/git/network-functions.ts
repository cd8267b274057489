// git's execution functions that talk to another repository.
import { resolve } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict } from "../../value/value.ts";
import { cwd, flag, loginArgs, optionArgs, resultArgs, saltenv, userArgs, word } from "./arguments.ts";
import { Git, parseRefs } from "./git.ts";
import { withoutPassword } from "./login.ts";

const accessArgs = { ...userArgs, ...loginArgs, ...resultArgs, saltenv };
const remote = word("A remote's name, or an address.");
const given = (text: string | undefined): string[] => (text === undefined ? [] : [withoutPassword(text)]);

export const clone = defineFunction({
  doc: "Clone a repository.",
  example: "/srv/app https://example.com/app.git",
  args: {
    cwd: arg.absolutePath("The folder of the clone, or with `name` the folder above it."),
    url: word("The repository's address."),
    name: word("The clone's name within `cwd`.").optional(),
    ...optionArgs,
    ...accessArgs,
  },
  run(args, context) {
    const words = ["clone", ...args.opts, "--", withoutPassword(args.url), resolve(args.cwd, args.name ?? "")];
    new Git({ ...args, cwd: undefined }, context).contact(args.url, words);
    return true;
  },
});

/** The keys are Salt's. */
function fetchReport(before: Map<string, string>, after: Map<string, string>): Dict {
  const moved = [...after].filter(([ref, id]) => before.get(ref) !== id);
  const report: Dict = new Map();
  for (const [kind, prefix] of [
    ["branches", /^refs\/(heads|remotes\/[^/]+)\//],
    ["tags", /^refs\/tags\//],
  ] as const) {
    const refs = moved.filter(([ref]) => prefix.test(ref) && !ref.endsWith("/HEAD"));
    const rows = refs.map(([ref, id]) => ({ name: ref.replace(prefix, ""), old: before.get(ref), id }));
    const added = rows.filter(({ old }) => !old).map(({ name }) => name);
    const updated = rows.filter(({ old }) => old);
    const spans = new Map(
      updated.map(({ name, old, id }) => [name, dict({ old: old?.slice(0, 7), new: id.slice(0, 7) })]),
    );
    if (added.length > 0) report.set(`new ${kind}`, added);
    if (updated.length > 0) report.set(`updated ${kind}`, kind === "tags" ? [...spans.keys()] : spans);
  }
  return report;
}

export const fetch = defineFunction({
  doc: "Fetch from a remote, and return the branches and tags that are new or have moved.",
  example: "/srv/app origin",
  args: {
    cwd,
    remote: remote.optional(),
    force: flag("Accept history that was rewritten."),
    refspecs: arg.strings("What to fetch, as a list or joined by commas.").default([]),
    ...optionArgs,
    ...accessArgs,
  },
  run(args, context) {
    const git = new Git(args, context);
    const refspecs = args.refspecs.flatMap((text) => text.split(","));
    const operands = given(args.remote ?? (refspecs.length > 0 ? "origin" : undefined));
    const before = git.refs();
    try {
      git.contact(args.remote ?? "origin", [
        "fetch",
        ...(args.force ? ["--force"] : []),
        ...args.opts,
        "--",
        ...operands,
        ...refspecs,
      ]);
    } catch (error) {
      if (!(error instanceof Failure && error.message.includes("[rejected]"))) throw error;
      const remedy = "The remote's history was rewritten. To accept that, set force_fetch (force for git.fetch).";
      throw new Failure(`${error.message}\n${remedy}`, { cause: error });
    }
    return fetchReport(before, git.refs());
  },
});

export const pull = defineFunction({
  doc: "Fetch and merge, and return git's output.",
  example: "/srv/app opts=--ff-only",
  args: { cwd, ...optionArgs, ...accessArgs },
  run: (args, context) => new Git(args, context).contact("origin", ["pull", ...args.opts]).stdout,
});

export const push = defineFunction({
  doc: "Push to a remote, and return git's output.",
  example: "/srv/app origin main",
  args: { cwd, remote: remote.optional(), ref: word("What to push.").optional(), ...optionArgs, ...accessArgs },
  run(args, context) {
    const words = ["push", ...args.opts, ...given(args.remote), ...given(args.ref)];
    return new Git(args, context).contact(args.remote ?? "origin", words).stdout;
  },
});

export const submodule = defineFunction({
  doc: "Run a `git submodule` command, and return its output.",
  example: "/srv/app update opts='--init --recursive'",
  args: {
    cwd,
    command: word("Such as `update` or `sync`."),
    ...optionArgs,
    ...accessArgs,
    remote: word("The remote or address whose server the login is for.").default("origin"),
  },
  run: (args, context) => new Git(args, context).contact(args.remote, ["submodule", args.command, ...args.opts]).stdout,
});

export const ls_remote = defineFunction({
  doc: "Return the object of each ref in a remote.",
  example: "/srv/app origin",
  args: {
    cwd: cwd.optional(),
    remote: remote.default("origin"),
    ref: word("Only refs that fit this pattern.").optional(),
    ...optionArgs,
    ...accessArgs,
  },
  run(args, context) {
    const words = ["ls-remote", ...args.opts, ...given(args.remote), ...given(args.ref)];
    return new Map(parseRefs(new Git(args, context).contact(args.remote, words).stdout));
  },
});

export const remote_refs = defineFunction({
  doc: "Return the object of each ref in the repository at an address.",
  example: "https://example.com/app.git heads=True",
  args: {
    url: word("The repository's address."),
    heads: flag("Only branches."),
    tags: flag("Only tags."),
    ...accessArgs,
    filter: word("Only refs that fit this pattern.").optional(),
  },
  run(args, context) {
    const kinds = [...(args.heads ? ["--heads"] : []), ...(args.tags ? ["--tags"] : [])];
    const words = ["ls-remote", ...kinds, ...given(args.url), ...given(args.filter)];
    return new Map(parseRefs(new Git(args, context).contact(args.url, words).stdout));
  },
});
