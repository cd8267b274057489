// The state that removes a user.
import { done, reportAfter } from "../../declare/report-after.ts";
import { defineState, unchanged } from "../../declare/state.ts";
import { type Dict, isTruthy } from "../../value/value.ts";
import { creationArgs, deleteStep, force, removesFiles } from "./create.ts";
import { findUser } from "./describe.ts";
import { lookUpStep } from "./tools.ts";

export const absent = defineState({
  doc: "Keep a user from existing.",
  args: { name: creationArgs.name, purge: removesFiles, force },
  observe: findUser,
  plan(args, user) {
    const { name } = args;
    if (!user) return unchanged(`There is no user ${name}.`);
    // `userdel` decides whether the user's own group goes too.
    const lookUps = user.groups.map((group) => lookUpStep("group.info", group));
    const steps = [deleteStep(args, args.purge, args.force), ...lookUps];
    return reportAfter(steps, `The user ${name} would be removed.`, ([, ...groups]) => {
      const gone = user.groups.filter((_, index) => !isTruthy(groups[index]?.returned));
      const changes: Dict = new Map([...gone.map((group) => `${group} group`), name].map((key) => [key, "removed"]));
      return done(`Removed the user ${name}.`, changes);
    });
  },
});
