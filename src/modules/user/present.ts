// The state that creates a user, or brings one into line.
import { done, reportAfter } from "../../declare/report-after.ts";
import { defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { findGroup } from "../../host/accounts.ts";
import { entryAt, missingParents } from "../../host/entry.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { type Dict, dict, equals } from "../../value/value.ts";
import { ageingNames, findShadow } from "../shadow/entry.ts";
import { addStep, creationArgs, nologinit, primaryGroupOf, usergroup } from "./create.ts";
import { findUser, gecosOf, type User } from "./describe.ts";
import {
  type Adjustment,
  ageingAdjustments,
  passwordAdjustments,
  passwordArgs,
  wantedAgeing,
  wantedHash,
} from "./password.ts";
import { accountNames, accountStep, flag, lookedUp, lookUpStep } from "./tools.ts";

const REDACTED = "XXX-REDACTED-XXX";
const NO_PASSWORD = "!";
const HOME_MODE = 0o755;

const presentArgs = {
  ...creationArgs,
  usergroup,
  optional_groups: accountNames("More groups, each of which is passed over if it does not exist.").default([]),
  remove_groups: arg.boolean("When groups are listed, take the user out of all others.").default(true),
  ...passwordArgs,
  nologinit,
  allow_uid_change: arg.boolean("Allow an existing user's id to change.").default(false),
  allow_gid_change: arg.boolean("Allow an existing user's primary group to change.").default(false),
};

type Args = ArgValues<typeof presentArgs>;
type Found = ReturnType<typeof observe>;

function existingGroup(nameOrGid: string) {
  const group = findGroup(nameOrGid);
  if (!group) throw new Missing(`There is no group '${nameOrGid}'.`);
  return group;
}

function observe(args: Args) {
  const user = findUser(args);
  const shadow = user && findShadow(args);
  const optional = args.optional_groups.flatMap((name) => findGroup(name) ?? []);
  // Naming a user's own group under `groups` chooses the primary one only for a new user.
  const primary = primaryGroupOf(user ? { ...args, groups: [] } : args, findGroup(args.name) !== undefined);
  const home = args.home || user?.home;
  const isHomeMissing = user && args.createhome && home?.startsWith("/") && !entryAt(home);
  const hash = shadow?.passwd ?? NO_PASSWORD;
  return {
    user,
    shadow,
    hash,
    wantedHash: wantedHash(args, hash),
    primary: primary === undefined ? undefined : existingGroup(primary),
    listedGroups:
      args.groups || optional.length > 0 ? [...(args.groups ?? []).map(existingGroup), ...optional] : undefined,
    presentGroups: user?.groups.flatMap((name) => findGroup(name) ?? []) ?? [],
    missingHome: isHomeMissing && home ? { path: home, parents: missingParents(home) } : undefined,
  };
}

function shadowAdjustments(args: Args, found: Found): Adjustment[] {
  const password = passwordAdjustments(args, found.hash, found.wantedHash);
  return [...password, ...ageingAdjustments(args, password.length > 0 ? undefined : found.shadow)];
}

const stepsOf = (adjustments: readonly Adjustment[]): Step[] => adjustments.flatMap(({ steps }) => steps);

function planCreation(args: Args, found: Found): Plan {
  const groups = found.listedGroups?.map(({ name }) => name);
  const steps = [
    addStep({ ...args, groups }, found.primary?.name),
    ...stepsOf(shadowAdjustments(args, found)),
    lookUpStep("user.info", args.name),
  ];
  return reportAfter(steps, `The user ${args.name} would be created.`, (results) => {
    const changes = lookedUp(results.at(-1));
    if (!args.createhome) changes.set("home", "");
    if (args.empty_password || args.password) changes.set("password", args.empty_password ? "" : REDACTED);
    const ageing = wantedAgeing(args);
    for (const name of ageingNames()) {
      const value = ageing[name];
      if (value || (value === 0 && name === "date")) changes.set(name, value);
    }
    return done(`Created the user ${args.name}.`, changes);
  });
}

/** The options of `usermod` that settle the user's other groups. They are compared by id, since one may have two names. */
function groupOptions(args: Args, user: User, { primary, listedGroups, presentGroups }: Found): string[] {
  const gid = primary?.gid ?? user.gid;
  const keepsOthers = !args.remove_groups || !listedGroups;
  const wanted = [...(listedGroups ?? []), ...(keepsOthers ? presentGroups : [])].filter((group) => group.gid !== gid);
  const held = presentGroups.filter((group) => group.gid !== gid && group.gid !== user.gid);
  const lacks = wanted.some((group) => !held.some((other) => other.gid === group.gid));
  const exceeds = held.some((group) => group.name !== user.name && !wanted.some((other) => other.gid === group.gid));
  if (!lacks && !exceeds) return [];
  // Groups from a directory service are not `usermod`'s to set, so when adding, only the new ones are named.
  const named = keepsOthers ? wanted.filter((group) => !held.includes(group)) : wanted;
  return ["--groups", [...new Set(named.map(({ name }) => name))].join(), ...flag("--append", keepsOthers)];
}

function accountAdjustments(args: Args, user: User, found: Found): Adjustment[] {
  const differing = (option: string, wanted: string | number | undefined, present: string | number) =>
    wanted === undefined || wanted === present ? [] : [option, String(wanted)];
  const uid = differing("--uid", args.uid ?? undefined, user.uid);
  const options = {
    // The home goes first, since `usermod` hands the files in it over to a new id.
    home: differing("--home", args.home || undefined, user.home),
    uid: [...uid, ...flag("--non-unique", uid.length > 0 && !args.unique)],
    gid: differing("--gid", found.primary?.gid, user.gid),
    groups: groupOptions(args, user, found),
    shell: differing("--shell", args.shell || undefined, user.shell),
    "contact details": differing("--comment", gecosOf(args, user), gecosOf(user)),
  };
  return Object.entries(options)
    .filter(([, words]) => words.length > 0)
    .map(([what, words]) => ({ what, steps: [accountStep("usermod", words, args)] }));
}

function homeAdjustments(args: Args, user: User, { missingHome, primary }: Found): Adjustment[] {
  if (!missingHome) return [];
  const owner = { uid: args.uid ?? user.uid, gid: primary?.gid ?? user.gid };
  const steps: Step[] = [
    ...missingHome.parents.map((path): Step => ({ op: "mkdir", path, mode: HOME_MODE })),
    { op: "mkdir", path: missingHome.path, mode: HOME_MODE, ...owner },
  ];
  return [{ what: "missing home folder", steps }];
}

function forbiddenChange(args: Args, user: User, { primary }: Found): string | undefined {
  const complaint = (id: string, from: number, to: number) =>
    `The ${id} of ${user.name} is ${from}, not ${to}. Set allow_${id}_change: True to change it; files outside the home folder keep the old one.`;
  if (args.uid !== null && args.uid !== user.uid && !args.allow_uid_change) return complaint("uid", user.uid, args.uid);
  const movesGroup = primary && primary.gid !== user.gid;
  return movesGroup && !args.allow_gid_change ? complaint("gid", user.gid, primary.gid) : undefined;
}

const differences = (before: Dict, after: Dict): Dict =>
  new Map([...after].filter(([key, value]) => before.has(key) && !equals(before.get(key) ?? null, value)));

function planUpdate(args: Args, user: User, found: Found): Plan {
  const forbidden = forbiddenChange(args, user, found);
  if (forbidden) return refuse(forbidden);
  const adjustments = [
    ...accountAdjustments(args, user, found),
    ...homeAdjustments(args, user, found),
    ...shadowAdjustments(args, found),
  ];
  if (adjustments.length === 0) return unchanged(`The user ${user.name} is up to date.`);
  const summary = `${user.name}: ${adjustments.map(({ what }) => what).join(", ")}.`;
  const steps = [...stepsOf(adjustments), lookUpStep("user.info", user.name), lookUpStep("shadow.info", user.name)];
  return reportAfter(steps, `Would update the user ${summary}`, (results) => {
    const changes = new Map([
      ...differences(dict(user), lookedUp(results.at(-2))),
      ...differences(dict(found.shadow), lookedUp(results.at(-1))),
    ]);
    if (found.wantedHash !== found.hash || changes.has("passwd")) changes.set("passwd", REDACTED);
    if (found.missingHome) changes.set("home", found.missingHome.path);
    return done(`Updated the user ${summary}`, changes);
  });
}

export const present = defineState({
  doc: "Keep a user on the host. What is not given is left as it is, or for a new user follows the host's defaults.",
  args: presentArgs,
  observe,
  plan: (args, found) => (found.user ? planUpdate(args, found.user, found) : planCreation(args, found)),
});
