// Grants and revokes privileges, and membership of groups, in PostgreSQL.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { defineState, type Plan, unchanged } from "../../declare/state.ts";
import { applySteps, type Step, type StepResult } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { ArgumentFailure, Failure, Missing } from "../../value/failure.ts";
import type { Dict, Value } from "../../value/value.ts";
import { reported } from "../sql/shared.ts";
import {
  type GuardedObject,
  type Holding,
  isWholeSchema,
  MEMBER,
  OBJECT_TYPES,
  PRIVILEGES,
  readObjects,
} from "./acl.ts";
import { accountArgs, serverArgs, stateLoginArgs } from "./login.ts";
import { identifier, Psql } from "./psql.ts";

const object_name = arg.string("The object. For tables and sequences, `ALL` is each one in the schema.");
const object_type = arg.custom("The kind of object.", `one of ${OBJECT_TYPES.join(", ")}`, (value) =>
  OBJECT_TYPES.find((type) => typeof value === "string" && type === value.toLowerCase()),
);
const prepend = arg.string("The schema of a table, sequence or function.").default("public");
const grant_option = arg.boolean("The role may pass the privileges on.").default(false);
const requestArgs = {
  name: arg.string("The role, or `public`."),
  object_name,
  object_type,
  privileges: arg.strings("Such as `SELECT` or `ALL`, as a list or with commas between. A group has none.").default([]),
};
const placeArgs = { prepend, maintenance_db: serverArgs.maintenance_db, ...accountArgs };
type Request = ArgValues<typeof requestArgs> & { readonly prepend: string; readonly grant_option?: boolean };

/** They become keywords of a statement, so only known ones pass. */
function privilegesOf({ object_type: type, privileges }: Request): string[] {
  const given = privileges
    .flatMap((text) => text.split(","))
    .map((word) => word.trim().toUpperCase())
    .filter(Boolean);
  if (type === "group") {
    if (given.length > 0) throw new ArgumentFailure("'privileges' must be left out for a group.");
    return [MEMBER];
  }
  const known = ["ALL", ...PRIVILEGES[type], ...(type === "table" ? ["MAINTAIN"] : [])];
  const words = given.map((word) => word.replace(/^TEMP$/, "TEMPORARY").replace(/^ALL PRIVILEGES$/, "ALL"));
  if (words.length === 0 || !words.every((word) => known.includes(word))) {
    throw new ArgumentFailure(`'privileges' on a ${type} must be some of ${known.join(", ")}.`);
  }
  return words.includes("ALL") ? ["ALL"] : words;
}

function holds(object: GuardedObject, request: Request, privilege: string): boolean {
  if (privilege === "ALL") return PRIVILEGES[request.object_type].every((each) => holds(object, request, each));
  // An owner can always pass privileges on.
  const needsOption = request.grant_option && request.name !== object.owner;
  return object.holdings.some(
    (held) => held.role === request.name && held.privilege === privilege && (held.isGrantable || !needsOption),
  );
}

const holdsAll = (object: GuardedObject, request: Request): boolean =>
  privilegesOf(request).every((privilege) => holds(object, request, privilege));

function observe(server: Psql, request: Request) {
  return { server, privileges: privilegesOf(request), objects: readObjects(server, request) };
}
type Found = ReturnType<typeof observe>;

function whatSql(
  { object_type: type }: Request,
  privileges: readonly string[],
  objects: readonly GuardedObject[],
): string {
  const names = objects.map(({ sql }) => sql).join(", ");
  return type === "group" ? names : `${privileges.join(", ")} ON ${type.toUpperCase()} ${names}`;
}

/** A login that may not grant or revoke only draws a warning. Its code, unlike its text, is the same in any language. */
const SHOW_CODES = "\\set VERBOSITY verbose\n";
const IGNORED = /^.*\b0100[67]: (.*)/m;

function checkHeeded(results: readonly StepResult[]): void {
  const [, warning] = IGNORED.exec(results[0]?.answer?.stderr ?? "") ?? [];
  if (warning !== undefined) throw new Failure(`The login lacks the grant option: ${warning}`);
}

function performHeeded(context: Context, step: Step | undefined): boolean {
  if (step) checkHeeded(applySteps([step], context));
  return step !== undefined;
}

function unlessIgnored(plan: Plan): Plan {
  if (plan.kind !== "change") return plan;
  return {
    ...plan,
    applied(results) {
      checkHeeded(results);
      return plan.applied(results);
    },
  };
}

function grantStep(request: Request, { server, privileges, objects }: Found): Step | undefined {
  if (objects.length === 0 && !isWholeSchema(request)) {
    throw new Missing(`There is no ${request.object_type} ${request.object_name} to grant privileges on.`);
  }
  const lacking = objects.filter((object) => !holdsAll(object, request));
  if (lacking.length === 0) return undefined;
  const option = request.grant_option ? ` WITH ${request.object_type === "group" ? "ADMIN" : "GRANT"} OPTION` : "";
  return server.step([
    `${SHOW_CODES}GRANT ${whatSql(request, privileges, lacking)} TO ${identifier(request.name)}${option}`,
  ]);
}

function revokeStep(request: Request, { server, privileges, objects }: Found): Step | undefined {
  const held = objects.filter((object) => privileges.some((privilege) => holds(object, request, privilege)));
  if (held.length === 0) return undefined;
  return server.step([`${SHOW_CODES}REVOKE ${whatSql(request, privileges, held)} FROM ${identifier(request.name)}`]);
}

function listed(holdings: readonly Holding[], isGroup: boolean): Dict {
  const describe = (own: readonly Holding[]): Value =>
    isGroup
      ? own.some(({ isGrantable }) => isGrantable)
      : new Map(own.map((held) => [held.privilege, held.isGrantable]));
  return new Map(
    Array.from(
      Map.groupBy(holdings, ({ role }) => role),
      ([role, own]) => [role, describe(own)],
    ),
  );
}

export const privilegeFunctions = {
  privileges_list: defineFunction({
    doc: "Return the privileges that each role was granted on an object, and whether it may pass each on.",
    example: "orders table maintenance_db=shop",
    args: { name: arg.string("The object."), object_type, ...placeArgs },
    run(args, context) {
      const objects = readObjects(new Psql(context, args), { ...args, object_name: args.name });
      return listed(
        objects.flatMap(({ isDefault, holdings }) => (isDefault ? [] : holdings)),
        args.object_type === "group",
      );
    },
  }),
  has_privileges: defineFunction({
    doc: "Tell whether a role itself holds privileges on an object.",
    example: "sales orders table SELECT,INSERT maintenance_db=shop",
    args: { ...requestArgs, grant_option, ...placeArgs },
    run(args, context) {
      const { objects } = observe(new Psql(context, args), args);
      return objects.length > 0 && objects.every((object) => holdsAll(object, args));
    },
  }),
  privileges_grant: defineFunction({
    doc: "Grant privileges. It returns False if the role has them.",
    example: "sales orders table SELECT,INSERT maintenance_db=shop",
    args: { ...requestArgs, grant_option, ...placeArgs },
    run: (args, context) => performHeeded(context, grantStep(args, observe(new Psql(context, args), args))),
  }),
  privileges_revoke: defineFunction({
    doc: "Revoke privileges. It returns False if the role has none of them.",
    example: "sales orders table INSERT maintenance_db=shop",
    args: { ...requestArgs, ...placeArgs },
    run: (args, context) => performHeeded(context, revokeStep(args, observe(new Psql(context, args), args))),
  }),
};

function subjectOf({ object_type, object_name }: Request, privileges: readonly string[]): string {
  return object_type === "group"
    ? `Membership of ${object_name}`
    : `${privileges.join(", ")} on ${object_type} ${object_name}`;
}

const present = defineState({
  doc: "Keep privileges granted to a role in PostgreSQL, or keep it in a group.",
  args: { ...requestArgs, grant_option, prepend, ...stateLoginArgs },
  observe: (args, context) => observe(Psql.forState(context, args), args),
  plan(args, found) {
    const [subject, step] = [subjectOf(args, found.privileges), grantStep(args, found)];
    if (!step) return unchanged(`${subject} is already granted to ${args.name}`);
    return unlessIgnored(reported(subject, `granted to ${args.name}`, args.name, "Present", [step]));
  },
});

const absent = defineState({
  doc: "Keep privileges from a role in PostgreSQL, or keep it out of a group. `ALL` acts only if the role has them all.",
  args: { ...requestArgs, prepend, ...stateLoginArgs },
  observe: (args, context) => observe(Psql.forState(context, args), args),
  plan(args, found) {
    const [subject, step] = [subjectOf(args, found.privileges), revokeStep(args, found)];
    if (!step) return unchanged(`${subject} is not granted to ${args.name}`);
    return unlessIgnored(reported(subject, `revoked from ${args.name}`, args.name, "Absent", [step]));
  },
});

export const privilegeStates = { present, absent };
