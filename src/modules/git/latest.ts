// git.latest: a clone that follows a branch, a tag or a commit. Nothing local is lost without a force_* argument.
import { defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import type { Step, StepResult } from "../../declare/steps.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { dict, type Value } from "../../value/value.ts";
import {
  type Clone,
  type Goal,
  type LatestArgs,
  latestArgs,
  type Survey,
  survey,
  type WorkTree,
} from "./latest-survey.ts";
import { type Checkout, refuseOccupied, removals } from "./target.ts";

export const latest = defineState({
  doc: "Keep a clone up to date with a branch, a tag or a commit of a repository.",
  args: latestArgs,
  observe: survey,
  plan(args, found) {
    const { clone, goal, checkout } = found;
    if (!clone) return planClone(args, found);
    if (found.isBare) return planBareFetch(args, found, clone);
    if (goal && clone.workTree) return planUpdate(args, checkout, goal, clone, clone.workTree);
    return clone.head
      ? refuse(`${checkout.address} is empty, but ${args.target} is not.`)
      : unchanged(`${checkout.address} is empty`);
  },
});

const headAfter = (results: readonly StepResult[]): string | undefined => results.at(-1)?.answer?.stdout || undefined;

const revision = (old: string | undefined, head: string | undefined): Value | undefined =>
  head === undefined || head === old ? undefined : dict({ old: old ?? null, new: head });

/** A branch tracks the one that it follows, and nothing if it follows a tag or a commit. */
function trackingSteps(
  { remote }: LatestArgs,
  { git }: Checkout,
  goal: Goal,
  branch: string | undefined,
  upstream: string | undefined,
): Step[] {
  if (branch === undefined || goal.kind === "default" || upstream === `${remote} ${goal.ref}`) return [];
  if (goal.kind !== "branch" || !goal.ref) return upstream ? [git.step("branch", "--unset-upstream", branch)] : [];
  return [
    git.step("config", `branch.${branch}.remote`, remote),
    git.step("config", `branch.${branch}.merge`, goal.ref),
  ];
}

function planClone(args: LatestArgs, { checkout, contents, goal, isBare, remote }: Survey): Plan {
  const { target, depth } = args;
  if (contents?.length && !args.force_clone) return refuseOccupied(target, "force_clone");
  const startsAtRev = depth !== undefined && args.rev !== "HEAD";
  const options = [
    isBare && (args.mirror ? "--mirror" : "--bare"),
    args.remote !== "origin" && `--origin=${args.remote}`,
    depth && `--depth=${depth}`,
    startsAtRev && `--branch=${args.rev}`,
  ].filter((option) => typeof option === "string");
  const steps = [...removals(contents), checkout.clone(options)];
  if (goal) {
    const first = startsAtRev ? (goal.kind === "branch" ? args.rev : undefined) : remote.defaultBranch;
    const branch = args.branch ?? first;
    const upstream = branch === first ? `${args.remote} refs/heads/${first}` : undefined;
    const placing = branch ? ["checkout", "-B", branch] : ["reset", "--hard"];
    steps.push(checkout.git.step(...placing, depth ? "HEAD" : goal.commit, "--"));
    steps.push(...trackingSteps(args, checkout, goal, branch, upstream));
    if (args.submodules) steps.push(checkout.updateSubmodules());
  }
  const changes = { "forced clone": (contents && args.force_clone) || undefined, new: checkout.arrow };
  return {
    kind: "change",
    steps: [...steps, checkout.readHead()],
    predicted: { result: null, comment: `${checkout.address} would be cloned to ${target}`, changes: dict(changes) },
    applied: (results) => ({
      result: true,
      comment: `Cloned ${checkout.address} to ${target}`,
      changes: dict({ ...changes, revision: revision(undefined, headAfter(results)) }),
    }),
  };
}

const tagRefspecs = ({ fetch_tags, refspec_tag }: LatestArgs): string[] =>
  fetch_tags ? [`+refs/tags/${refspec_tag}:refs/tags/${refspec_tag}`] : [];

function planBareFetch(args: LatestArgs, { checkout, remote }: Survey, clone: Clone): Plan {
  const branches = `refs/heads/${args.refspec_branch}`;
  const isFollowed = compileFnmatch(branches);
  const isBehind = [...remote.refs].some(([ref, id]) => isFollowed(ref) && clone.refs.get(ref) !== id);
  const steps = [...clone.pointing.steps];
  if (isBehind || clone.newTags.length > 0) {
    steps.push(checkout.fetch([`${branches}:${branches}`, ...tagRefspecs(args)], args.force_fetch));
  }
  if (steps.length === 0) return unchanged(`${args.target} is up to date`);
  const changes = (head: string | undefined) => dict({ revision: revision(clone.head, head) });
  return {
    kind: "change",
    steps: [...steps, checkout.readHead()],
    predicted: { result: null, comment: `${args.target} would be fetched`, changes: changes(remote.refs.get("HEAD")) },
    applied: (results) => ({ result: true, comment: `Fetched ${args.target}`, changes: changes(headAfter(results)) }),
  };
}

/** The remote's address, its branches and its tags. */
function fetchSteps(args: LatestArgs, checkout: Checkout, goal: Goal, clone: Clone, tree: WorkTree): Step[] {
  const tracking = (ref: string) => ref.replace("refs/heads/", `refs/remotes/${args.remote}/`);
  const refspec = (ref: string) => `${ref.startsWith("refs/tags/") ? "+" : ""}${ref}:${tracking(ref)}`;
  const isRefStale =
    goal.kind === "tag"
      ? tree.hasTagMoved
      : goal.kind === "branch" && clone.refs.get(tracking(goal.ref ?? "")) !== goal.commit;
  const others = args.depth ? [] : [refspec(`refs/heads/${args.refspec_branch}`), ...tagRefspecs(args)];
  const refspecs = [...(goal.ref ? [refspec(goal.ref)] : []), ...others];
  const fetches = !tree.fetched || isRefStale || clone.newTags.length > 0;
  return [...clone.pointing.steps, ...(fetches ? [checkout.fetch(refspecs, args.force_fetch)] : [])];
}

/** Tags go last, so that a failed update keeps them, unless one is in the way of a new one, as `v1` is of `v1/final`. */
function withTagsDeleted(steps: readonly Step[], { git }: Checkout, { deletedTags, newTags }: Clone): readonly Step[] {
  if (deletedTags.length === 0) return steps;
  const deletion = git.step("tag", "--delete", "--", ...deletedTags);
  const clash = deletedTags.some((old) =>
    newTags.some((tag) => tag.startsWith(`${old}/`) || old.startsWith(`${tag}/`)),
  );
  return clash ? [deletion, ...steps] : [...steps, deletion];
}

const divergence = ({ target, rev }: LatestArgs): string =>
  `${target} has commits that ${rev} lacks. Set force_reset: True to drop them, or name another local branch with branch.`;

/** Why the work tree may not be moved, if it may not. */
function objection(args: LatestArgs, tree: WorkTree): string | undefined {
  const { target, force_reset } = args;
  if (tree.isDirty && tree.switches && !args.force_checkout) {
    return `${target} has uncommitted changes. Set force_checkout: True to discard them and switch branches.`;
  }
  if (force_reset) return undefined;
  if (tree.hasTagMoved) return `The tag ${args.rev} has been moved. Set force_reset: True to follow it.`;
  if (tree.isDirty && !tree.switches)
    return `${target} has uncommitted changes. Set force_reset: True to discard them.`;
  return tree.hasDiverged ? divergence(args) : undefined;
}

function moveSteps(args: LatestArgs, { git }: Checkout, { commit }: Goal, tree: WorkTree): Step[] {
  const { branch = "", base } = tree;
  const checkout = (...words: string[]) =>
    git.step("checkout", ...(args.force_checkout ? ["--force"] : []), ...words, "--");
  if (tree.switches && !base) return [checkout("-b", branch, commit)];
  const switching = tree.switches ? [checkout(branch)] : [];
  if (args.force_reset) return [...switching, git.step("reset", "--hard", commit, "--")];
  const guard: Step[] = base
    ? [{ ...git.step("merge-base", "--is-ancestor", base, commit), op: "require", otherwise: divergence(args) }]
    : [];
  // Unlike a reset, a merge stops at an untracked file that is in the way.
  return [...guard, ...switching, git.step("merge", "--ff-only", commit)];
}

function planUpdate(args: LatestArgs, checkout: Checkout, goal: Goal, clone: Clone, tree: WorkTree): Plan {
  const { target, force_reset } = args;
  const isAtGoal = clone.head !== undefined && clone.head === tree.fetched;
  if (isAtGoal && tree.isDirty && force_reset !== true) {
    return unchanged(`${target} is up to date, but has uncommitted changes. force_reset: True would discard them.`);
  }
  const moves = tree.switches || (isAtGoal ? tree.isDirty : args.update_head);
  const refusal = moves ? objection(args, tree) : undefined;
  if (refusal) return refuse(refusal);

  const steps = fetchSteps(args, checkout, goal, clone, tree);
  if (moves) steps.push(...moveSteps(args, checkout, goal, tree));
  if (moves || isAtGoal) steps.push(...trackingSteps(args, checkout, goal, tree.branch, tree.upstream));
  if (args.submodules && (moves || tree.hasStaleSubmodules)) steps.push(checkout.updateSubmodules());
  if (steps.length + clone.deletedTags.length === 0)
    return unchanged(`${target} is ${isAtGoal ? "up to date" : "fetched, and update_head is False"}`);

  const discards = moves && tree.isDirty && force_reset === true && tree.fetched !== undefined;
  const changes = (head: string | undefined, isForced: boolean) =>
    dict({
      new: clone.pointing.isNew ? `${checkout.address} => ${args.remote}` : undefined,
      new_tags: clone.newTags.length > 0 ? clone.newTags : undefined,
      deleted_tags: clone.deletedTags.length > 0 ? clone.deletedTags : undefined,
      "forced update": isForced || undefined,
      revision: revision(clone.head, head),
    });
  const countDropped = checkout.git.step("rev-list", "--count", `HEAD..${(moves && tree.base) || "HEAD"}`, "--");
  const outcome = moves ? `brought to ${args.rev}${tree.switches ? ` on the branch ${tree.branch}` : ""}` : "refreshed";
  return {
    kind: "change",
    steps: [...withTagsDeleted(steps, checkout, clone), countDropped, checkout.readHead()],
    predicted: {
      result: null,
      comment: `${target} would be ${outcome}`,
      changes: changes(moves ? (tree.fetched ?? goal.commit) : undefined, discards || (moves && tree.hasDiverged)),
    },
    applied: (results) => ({
      result: true,
      comment: `${target} was ${outcome}${moves && tree.isDirty ? ", and its uncommitted changes were discarded" : ""}`,
      changes: changes(headAfter(results), discards || results.at(-2)?.answer?.stdout !== "0"),
    }),
  };
}
