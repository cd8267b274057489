// git.cloned: a clone that is made once and then left alone, but for its branch.
import { change, defineState, refuse, unchanged } from "../../declare/state.ts";
import { dict } from "../../value/value.ts";
import { checkoutArgs, word } from "./arguments.ts";
import { Checkout, contentsOf, isRepository } from "./target.ts";

export const cloned = defineState({
  doc: "Keep a clone of a repository, without following its later commits.",
  args: { ...checkoutArgs, branch: word("The branch to have checked out.").optional() },
  observe(args, context) {
    const checkout = new Checkout(args, context);
    if (!isRepository(args.target, false)) return { checkout, contents: contentsOf(args.target) ?? [] };
    const isAtTag = args.branch !== undefined && !checkout.git.branch() && isTagCheckedOut(checkout, args.branch);
    return { checkout, current: isAtTag ? args.branch : (checkout.git.branch() ?? "HEAD") };
  },
  plan({ target, branch }, { checkout, contents, current }) {
    if (contents?.length) return refuse(`${target} holds files but no repository. Empty it, or choose another target.`);
    if (contents) {
      return change([checkout.clone(branch ? [`--branch=${branch}`] : [])], dict({ new: checkout.arrow }), {
        pending: `${checkout.address} would be cloned to ${target}`,
        done: `Cloned ${checkout.address} to ${target}`,
      });
    }
    if (branch === undefined || branch === current) return unchanged(`${target} is a clone already`);
    return change(
      [checkout.git.step("checkout", branch, "--")],
      dict({ branch: dict({ old: current, new: branch }) }),
      {
        pending: `${target} would be switched to ${branch}`,
        done: `Switched ${target} to ${branch}`,
      },
    );
  },
});

/** git takes a tag where it asks for a branch, and then detaches HEAD. */
const isTagCheckedOut = ({ git }: Checkout, tag: string): boolean =>
  git.commitOf(`refs/tags/${tag}`) === git.commitOf("HEAD");
