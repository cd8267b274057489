// The arguments of git.latest, and what it finds in the remote repository and in the clone.
import type { StateContext } from "../../declare/state.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { ArgumentFailure, Failure } from "../../value/failure.ts";
import { checkoutArgs, cloneArgs, flag, word } from "./arguments.ts";
import type { Git } from "./git.ts";
import { Checkout, contentsOf, isCommitId, isRepository, type RemoteRefs, taggedCommit } from "./target.ts";

export const latestArgs = {
  ...checkoutArgs,
  rev: word("The branch, tag or commit to follow; by default, the repository's default branch.").default("HEAD"),
  branch: word("The local branch to keep at `rev`; by default, the one that is checked out.").optional(),
  ...cloneArgs,
  update_head: arg.boolean("With False, a clone that exists only fetches.").default(true),
  force_checkout: flag("Discard uncommitted changes in order to switch to `branch`."),
  force_fetch: flag("Accept history that was rewritten in the remote repository."),
  force_reset: arg
    .custom(
      "Discard uncommitted changes and local commits. With `remote-changes`, only when there is something to update.",
      "True, False or remote-changes",
      (value) => (typeof value === "boolean" || value === "remote-changes" ? value : undefined),
    )
    .default(false),
  bare: flag("Keep a clone with no work tree."),
  mirror: flag("Like `bare`, made with `git clone --mirror`."),
  fetch_tags: arg.boolean("Fetch every tag, not only those on fetched commits.").default(true),
  sync_tags: arg.boolean("Delete tags that the remote repository does not have.").default(true),
  depth: arg.integer("Clone only this many commits of `rev`.", 1).optional(),
  refspec_branch: word("A pattern for the branches to fetch.").default("*"),
  refspec_tag: word("A pattern for the tags to fetch.").default("*"),
};

export type LatestArgs = ArgValues<typeof latestArgs>;

export interface Goal {
  readonly kind: "default" | "branch" | "tag" | "commit";
  /** Perhaps abbreviated. */
  readonly commit: string;
  /** Its full name in the remote repository. */
  readonly ref: string | undefined;
}

/** Undefined for an empty repository. */
function goalOf({ rev, depth }: LatestArgs, remote: RemoteRefs, address: string): Goal | undefined {
  const [head, branch, tag] = [
    remote.refs.get("HEAD"),
    remote.refs.get(`refs/heads/${rev}`),
    taggedCommit(remote, rev),
  ];
  if (rev === "HEAD") {
    if (head)
      return { kind: "default", commit: head, ref: remote.defaultBranch && `refs/heads/${remote.defaultBranch}` };
    if (remote.refs.size === 0) return undefined;
    throw new Failure(`The default branch of ${address} does not exist. Name another with rev.`);
  }
  if (branch) return { kind: "branch", commit: branch, ref: `refs/heads/${rev}` };
  if (tag) return { kind: "tag", commit: tag, ref: `refs/tags/${rev}` };
  if (!isCommitId(rev)) throw new Failure(`${address} has no branch or tag '${rev}'.`);
  if (depth) throw new ArgumentFailure("With 'depth', 'rev' must be a branch or a tag.");
  return { kind: "commit", commit: rev.toLowerCase(), ref: undefined };
}

function tagChanges(args: LatestArgs, remote: RemoteRefs, local: ReadonlyMap<string, string>) {
  const tagsIn = (refs: ReadonlyMap<string, string>) =>
    [...refs.keys()].flatMap((ref) => /^refs\/tags\/([^^]+)$/.exec(ref)?.[1] ?? []);
  const lackedBy = (refs: ReadonlyMap<string, string>) => (tag: string) => !refs.has(`refs/tags/${tag}`);
  // A shallow clone would get the whole history with them.
  const fetched = args.fetch_tags && !args.depth ? tagsIn(remote.refs).filter(compileFnmatch(args.refspec_tag)) : [];
  return {
    newTags: fetched.filter(lackedBy(local)),
    deletedTags: args.sync_tags ? tagsIn(local).filter(lackedBy(remote.refs)) : [],
  };
}

function upstreamOf(git: Git, branch: string): string | undefined {
  const [remote, ref] = ["remote", "merge"].map((key) => git.ask("config", "--get", `branch.${branch}.${key}`));
  return ref && `${remote} ${ref}`;
}

function surveyWorkTree(args: LatestArgs, checkout: Checkout, goal: Goal, refs: ReadonlyMap<string, string>) {
  const { git } = checkout;
  const current = git.branch();
  const branch = args.branch ?? current;
  const switches = branch !== current;
  const base = switches ? refs.get(`refs/heads/${branch}`) : git.commitOf("HEAD");
  const fetched = git.commitOf(goal.commit);
  return {
    branch,
    switches,
    /** Where that branch is now. */
    base,
    /** The goal's commit in full, if the clone has it. */
    fetched,
    /** Known to have commits that the goal lacks. Without the goal's commit, only a fetch can tell. */
    hasDiverged:
      !!base && !!fetched && base !== fetched && git.ask("merge-base", "--is-ancestor", base, fetched) === undefined,
    hasTagMoved:
      goal.kind === "tag" && refs.has(`refs/tags/${args.rev}`) && git.commitOf(`refs/tags/${args.rev}`) !== goal.commit,
    isDirty: git.isDirty(),
    upstream: branch === undefined ? undefined : upstreamOf(git, branch),
    hasStaleSubmodules: args.submodules && checkout.hasStaleSubmodules(),
  };
}

export type WorkTree = ReturnType<typeof surveyWorkTree>;

function surveyClone(args: LatestArgs, checkout: Checkout, remote: RemoteRefs, goal: Goal | undefined) {
  const refs = checkout.git.refs();
  return {
    refs,
    head: checkout.git.commitOf("HEAD"),
    pointing: checkout.pointRemote(args.remote),
    ...tagChanges(args, remote, refs),
    workTree: goal && surveyWorkTree(args, checkout, goal, refs),
  };
}

export type Clone = ReturnType<typeof surveyClone>;

export function survey(args: LatestArgs, context: StateContext) {
  const isBare = args.bare || args.mirror;
  if (isBare && args.rev !== "HEAD") throw new ArgumentFailure("'rev' has no meaning with 'bare' or 'mirror'.");
  const checkout = new Checkout(args, context);
  const exists = isRepository(args.target, isBare);
  const contents = exists ? undefined : contentsOf(args.target);
  const remote = checkout.askRemote();
  const goal = isBare ? undefined : goalOf(args, remote, checkout.address);
  return {
    isBare,
    checkout,
    contents,
    remote,
    goal,
    clone: exists ? surveyClone(args, checkout, remote, goal) : undefined,
  };
}

export type Survey = ReturnType<typeof survey>;
