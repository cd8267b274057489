// The states of a group.
import { done, reportAfter } from "../../declare/report-after.ts";
import { defineState, refuse, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { accountNames, lookedUp, lookUpStep } from "../user/tools.ts";
import { addStep, deleteStep, groupArgs, groupNamed, renumberStep } from "./functions.ts";

const presentArgs = {
  ...groupArgs,
  addusers: accountNames("Users who must be members. Others may be too.").optional(),
  delusers: accountNames("Users who must not be members.").optional(),
  members: accountNames("All of the members. It cannot be given with `addusers` or `delusers`.").optional(),
};

type Args = ArgValues<typeof presentArgs>;

function unmetMembership({ members, addusers = [], delusers = [] }: Args, held: readonly string[]) {
  const unlessEmpty = (users: string[]) => (users.length > 0 ? users : undefined);
  return {
    members: members && new Set(members).symmetricDifference(new Set(held)).size > 0 ? members : undefined,
    addusers: unlessEmpty(addusers.filter((user) => !held.includes(user))),
    delusers: unlessEmpty(delusers.filter((user) => held.includes(user))),
  };
}

/** A member who has no account yet fails the state, but the group is still made: that account may need it. */
function membershipSteps(name: string, unmet: ReturnType<typeof unmetMembership>): Step[] {
  const each = (action: string, users: string[] = []) =>
    users.map((username): Step => ({ op: "attempt", name: action, keywords: dict({ name, username }) }));
  const steps = [...each("group.adduser", unmet.addusers), ...each("group.deluser", unmet.delusers)];
  if (!unmet.members) return steps;
  return [{ op: "attempt", name: "group.members", keywords: dict({ name, members_list: unmet.members }) }];
}

export const present = defineState({
  doc: "Keep a group on the host.",
  args: presentArgs,
  observe: groupNamed,
  plan(args, group) {
    const { name, members, addusers, delusers } = args;
    if (members && (addusers || delusers)) return refuse("Give either members, or addusers and delusers.");
    const torn = addusers?.find((user) => delusers?.includes(user));
    if (torn) return refuse(`${torn} is under both addusers and delusers.`);

    const unmet = unmetMembership(args, group?.members ?? []);
    const steps = membershipSteps(name, unmet);
    if (!group) steps.unshift(addStep(args));
    else if (args.gid !== null && args.gid !== group.gid) steps.unshift(renumberStep(args));
    if (steps.length === 0) return unchanged(`The group ${name} is up to date.`);

    const verb = group ? "updated" : "created";
    return reportAfter([...steps, lookUpStep("group.info", name)], `The group ${name} would be ${verb}.`, (results) => {
      const after = lookedUp(results.at(-1));
      const complaints = results.flatMap(({ failure }) => failure?.message ?? []);
      const changes = group ? dict({ Final: "All changes applied successfully" }) : after;
      if (complaints.length === 0) return done(`The group ${name} was ${verb}.`, changes);
      const held = arg.strings("The members.").read("members", after.get("members"));
      const comment = [`The group ${name} does not have the members that it should.`, ...complaints].join("\n");
      return { result: false, comment, changes: dict({ Failed: dict(unmetMembership(args, held)) }) };
    });
  },
});

export const absent = defineState({
  doc: "Keep a group from existing.",
  args: { name: groupArgs.name },
  observe: groupNamed,
  plan({ name }, group) {
    if (!group) return unchanged(`There is no group ${name}.`);
    return reportAfter([deleteStep({ name })], `The group ${name} would be removed.`, () =>
      done(`Removed the group ${name}.`, new Map([[name, ""]])),
    );
  },
});
