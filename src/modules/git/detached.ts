// git.detached: a clone at one commit, on no branch.
import { defineState, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { checkoutArgs, cloneArgs, flag, word } from "./arguments.ts";
import { Checkout, contentsOf, isCommitId, isRepository, refuseOccupied, removals, taggedCommit } from "./target.ts";

const detachedArgs = {
  ...checkoutArgs,
  rev: word("The branch, tag or commit to check out."),
  ...cloneArgs,
  force_checkout: flag("Discard local changes that are in the way."),
  fetch_remote: arg.boolean("With False, a clone that exists goes by what it has fetched already.").default(true),
  hard_reset: flag("Discard all changes to tracked files."),
};

function resolve(
  { rev, remote, fetch_remote }: ArgValues<typeof detachedArgs>,
  checkout: Checkout,
  exists: boolean,
): string {
  const { git, address } = checkout;
  let commit: string | undefined;
  if (exists && isCommitId(rev)) commit = git.commitOf(rev);
  if (exists && !fetch_remote) {
    commit ??= git.commitOf(`refs/remotes/${remote}/${rev}`) ?? git.commitOf(`refs/tags/${rev}`);
  } else if (!commit) {
    const found = checkout.askRemote();
    commit = found.refs.get(rev === "HEAD" ? rev : `refs/heads/${rev}`) ?? taggedCommit(found, rev);
    if (isCommitId(rev)) commit ??= rev.toLowerCase();
  }
  if (commit) return commit;
  throw new Failure(`${address} has no branch, tag or commit '${rev}'${fetch_remote ? "" : " that was fetched"}.`);
}

export const detached = defineState({
  doc: "Keep a clone at one revision, with a detached HEAD.",
  args: detachedArgs,
  observe(args, context) {
    const checkout = new Checkout(args, context);
    const exists = isRepository(args.target, false);
    const commit = resolve(args, checkout, exists);
    if (!exists) return { checkout, commit, contents: contentsOf(args.target) ?? [] };
    const { git } = checkout;
    const clone = {
      head: git.commitOf("HEAD"),
      pointing: checkout.pointRemote(args.remote).steps,
      isFetched: git.commitOf(commit) !== undefined,
      resets: args.hard_reset && git.isDirty(),
      hasStaleSubmodules: args.submodules && checkout.hasStaleSubmodules(),
    };
    return { checkout, commit, clone };
  },
  plan(args, { checkout, commit, contents, clone }) {
    const { target, remote } = args;
    const { git } = checkout;
    if (contents?.length && !args.force_clone) return refuseOccupied(target, "force_clone");
    const moves = clone?.head !== commit;
    const steps: Step[] = clone ? [...clone.pointing] : [...removals(contents), checkout.clone([`--origin=${remote}`])];
    if (clone && !clone.isFetched) {
      steps.push(checkout.fetch([`refs/heads/*:refs/remotes/${remote}/*`, "refs/tags/*:refs/tags/*"], true));
    }
    if (clone?.resets) steps.push(git.step("reset", "--hard"));
    if (moves) steps.push(git.step("checkout", "--detach", ...(args.force_checkout ? ["--force"] : []), commit));
    if (args.submodules && (moves || clone?.hasStaleSubmodules)) steps.push(checkout.updateSubmodules());
    if (steps.length === 0) return unchanged(`${target} is at ${commit}`);
    const changes = (head: string) => dict({ HEAD: moves ? dict({ old: clone?.head ?? null, new: head }) : undefined });
    return {
      kind: "change",
      steps: [...steps, checkout.readHead()],
      predicted: { result: null, comment: `${target} would be brought to ${commit}`, changes: changes(commit) },
      applied: (results) => ({
        result: true,
        comment: `${target} was brought to ${commit}`,
        changes: changes(results.at(-1)?.answer?.stdout ?? commit),
      }),
    };
  },
});
