// git's execution functions that stay within one repository.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { redactCredentials } from "../../formats/url-credentials.ts";
import { entryBehind } from "../../host/entry.ts";
import { runTool } from "../../host/query.ts";
import { type ArgTable, type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { cwd, flag, optionArgs, resultArgs, userArgs, word, words } from "./arguments.ts";
import { Git, type GitSetting, lines } from "./git.ts";
import { initArgs, initWords } from "./present.ts";

const tail = { ...userArgs, ...resultArgs };
const rev = word("A branch, tag or commit.");
const filename = arg.string("A path within the repository.");
const redact_auth = arg.boolean("Hide user names and passwords.").default(true);

type Words = readonly (string | false | undefined)[];

/** A function that is one git command. `opts` go between its name and the words that `rest` gives. */
function command<const Table extends ArgTable>(
  name: string,
  purpose: string,
  own: Table,
  rest: (args: ArgValues<Table>) => Words,
) {
  return defineFunction({
    doc: `${purpose}, and return git's output.`,
    args: { cwd, ...own, ...optionArgs, ...tail },
    run(args, context) {
      const { opts, ...setting } = args as GitSetting & { opts: string[] };
      const operands = rest(args as ArgValues<Table>).filter((text) => typeof text === "string");
      return new Git(setting, context).run(name, ...opts, ...operands);
    },
  });
}

export const add = command("add", "Stage a path", { filename }, (args) => ["--verbose", "--", args.filename]);
export const rm = command("rm", "Remove a tracked path", { filename }, (args) => ["--", args.filename]);
export const reset = command("reset", "Reset as `opts` say", {}, () => []);
export const merge = command("merge", "Merge a revision", { rev: rev.optional() }, (args) => [args.rev]);
export const rebase = command("rebase", "Rebase on a revision", { rev: rev.default("master") }, (args) => [args.rev]);
export const rev_parse = command("rev-parse", "Resolve a revision", { rev: rev.optional() }, (args) => [args.rev]);

export const branch = defineFunction({
  doc: "Create, move or delete a branch, as `opts` say.",
  example: "/srv/app old opts=-d",
  args: { cwd, name: word("The branch.").optional(), ...optionArgs, ...tail },
  run(args, context) {
    new Git(args, context).run("branch", ...args.opts, ...(args.name === undefined ? [] : [args.name]));
    return true;
  },
});

export const checkout = command(
  "checkout",
  "Check out a revision",
  { rev: rev.optional(), force: flag("Discard local changes.") },
  (args) => [args.force && "--force", args.rev],
);

export const commit = command(
  "commit",
  "Commit what is staged",
  { message: arg.string("The commit's message.") },
  (args) => ["--message", args.message],
);

export const diff = command(
  "diff",
  "Compare revisions or the work tree",
  {
    item1: rev.optional(),
    item2: rev.optional(),
    cached: flag("Compare what is staged."),
    paths: words("Only these paths."),
  },
  (args) => [args.cached && "--cached", args.item1, args.item2, "--", ...args.paths],
);

export const tag = command(
  "tag",
  "Create or delete a tag",
  { name: word("The tag."), ref: rev.optional(), message: arg.string("Annotate it with this.").optional() },
  (args) => [args.message !== undefined && `--message=${args.message}`, args.name, args.ref],
);

export const symbolic_ref = command(
  "symbolic-ref",
  "Read or set a symbolic ref",
  { ref: word("Such as HEAD."), value: word("The ref to point it to.").optional() },
  (args) => [args.ref, args.value],
);

export const stash = defineFunction({
  doc: "Run a `git stash` command, and return its output.",
  args: { cwd, action: word("Such as `pop` or `list`.").default("save"), ...optionArgs, ...tail },
  run: (args, context) => new Git(args, context).run("stash", args.action, ...args.opts),
});

export const init = defineFunction({
  doc: "Create an empty repository, and return git's output.",
  args: { cwd, bare: flag("Give it no work tree."), ...initArgs, ...optionArgs, ...tail },
  run: (args, context) => new Git({ ...args, cwd: undefined }, context).run(...initWords(args), ...args.opts, args.cwd),
});

export const discard_local_changes = defineFunction({
  doc: "Put files back as they are staged.",
  args: { cwd, path: filename.default("."), ...tail },
  run: (args, context) => new Git(args, context).run("checkout", "--", args.path),
});

export const current_branch = defineFunction({
  doc: "Return the branch that is checked out, or HEAD if there is none.",
  example: "/srv/app",
  args: { cwd, ...tail },
  run: (args, context) => new Git(args, context).branch() ?? "HEAD",
});

export const revision = defineFunction({
  doc: "Return the id of a revision.",
  example: "/srv/app short=True",
  args: { cwd, rev: rev.default("HEAD"), short: flag("Abbreviate it."), ...tail },
  run: (args, context) => new Git(args, context).run("rev-parse", args.short ? "--short" : "--verify", args.rev),
});

export const describe = defineFunction({
  doc: "Return a name for a revision, based on the nearest tag.",
  args: { cwd, rev: rev.default("HEAD"), ...tail },
  run: (args, context) => new Git(args, context).run("describe", "--always", args.rev),
});

const namesBelow = (git: Git, prefix: string): string[] =>
  lines(git.run("for-each-ref", "--format=%(refname:short)", prefix));

export const list_branches = defineFunction({
  doc: "Return the names of the branches.",
  args: { cwd, remote: flag("Those of the remotes, not the local ones."), ...tail },
  run: (args, context) => namesBelow(new Git(args, context), args.remote ? "refs/remotes/" : "refs/heads/"),
});

export const list_tags = defineFunction({
  doc: "Return the names of the tags.",
  args: { cwd, ...tail },
  run: (args, context) => namesBelow(new Git(args, context), "refs/tags/"),
});

const STATUS_NAMES = new Map(Object.entries({ M: "modified", A: "new", D: "deleted", "??": "untracked" }));

export const status = defineFunction({
  doc: "Return the paths that are `modified`, `new`, `deleted` or `untracked`.",
  example: "/srv/app",
  args: { cwd, ...tail },
  run(args, context) {
    const rows = new Git(args, context).run("status", "-z", "--porcelain", "--no-renames").split("\0").filter(Boolean);
    const groups = Map.groupBy(rows, (row) => row.slice(0, 2).trim());
    return new Map(
      Array.from(groups, ([code, group]) => [STATUS_NAMES.get(code) ?? code, group.map((row) => row.slice(3))]),
    );
  },
});

function remotesOf(args: GitSetting & { redact_auth: boolean }, context: Context) {
  const listing = new Git(args, context).run("remote", "--verbose");
  const rows = (args.redact_auth ? redactCredentials(listing) : listing).matchAll(/^(\S+)\t(.*) \((fetch|push)\)/gm);
  const groups = Map.groupBy(rows, ([, name = ""]) => name);
  return new Map(
    Array.from(groups, ([name, group]) => [name, new Map(group.map(([, , url = "", use = ""]) => [use, url]))]),
  );
}

export const remotes = defineFunction({
  doc: "Return the `fetch` and `push` address of each remote.",
  args: { cwd, ...userArgs, redact_auth, ...resultArgs },
  run: (args, context) => new Map(remotesOf(args, context)),
});

export const remote_get = defineFunction({
  doc: "Return the `fetch` and `push` address of a remote.",
  args: { cwd, remote: word("The remote's name.").default("origin"), ...userArgs, redact_auth, ...resultArgs },
  run(args, context) {
    const found = remotesOf(args, context).get(args.remote);
    if (!found) throw new Failure(`${args.cwd} has no remote named '${args.remote}'.`);
    return found;
  },
});

export const remote_set = defineFunction({
  doc: "Add a remote or change its address, and return its addresses.",
  example: "/srv/app https://example.com/app.git",
  args: {
    cwd,
    url: word("Its address."),
    remote: word("The remote's name.").default("origin"),
    ...userArgs,
    https_user: arg.unsupported("Logins are not stored in repositories."),
    https_pass: arg.unsupported("Logins are not stored in repositories."),
    push_url: word("Another address for pushing.").optional(),
    ...resultArgs,
  },
  run(args, context) {
    const setting = { cwd: args.cwd, user: args.user, redact_auth: true };
    const git = new Git(setting, context);
    git.run("remote", lines(git.run("remote")).includes(args.remote) ? "set-url" : "add", args.remote, args.url);
    if (args.push_url) git.run("remote", "set-url", "--push", args.remote, args.push_url);
    return remotesOf(setting, context).get(args.remote) ?? dict();
  },
});

export const is_worktree = defineFunction({
  doc: "Return whether a folder is the top of a work tree that `git worktree` added.",
  args: { cwd, ...tail },
  run: (args, context) =>
    entryBehind(`${args.cwd}/.git`)?.kind === "file" &&
    /\/worktrees\/[^/]+$/.test(new Git(args, context).run("rev-parse", "--git-dir")),
});

export const version = defineFunction({
  doc: "Return git's version.",
  args: { versioninfo: flag("As a list of numbers.") },
  run({ versioninfo }) {
    const text = /\d+(\.\d+)*/.exec(runTool(["git", "--version"]).stdout)?.[0] ?? "";
    return versioninfo ? text.split(".").map(Number) : text;
  },
});
