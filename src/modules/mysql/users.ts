// The accounts of a MySQL or MariaDB server, and how each logs in.
import { createHash } from "node:crypto";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { defineState } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { alreadyPresent, creation, performIfAny, removal, reported } from "../sql/shared.ts";
import { AccessDenied, Client, identifier, literal, type Row } from "./client.ts";
import { type Login, loginArgs } from "./login.ts";

const NATIVE = "mysql_native_password";
const SOCKET_PLUGINS = ["unix_socket", "auth_socket"];

export const accountArgs = {
  user: arg.string("The user's name."),
  host: arg.string("Where it connects from. `%` is anywhere.").default("localhost"),
};
export type Account = ArgValues<typeof accountArgs>;

const secretArgs = {
  password: arg.string("Its password.").optional(),
  password_hash: arg.string("Its password as the server stores it, if `password` is not given.").optional(),
};
const unix_socket = arg.boolean("It logs in as the system account of the same name, with no password.").default(false);
const password_column = arg.string("The column of mysql.user that holds hashes. It is found by itself.").optional();
const credentialArgs = {
  ...secretArgs,
  allow_passwordless: arg.boolean("Let it have no password.").default(false),
  unix_socket,
  password_column,
  auth_plugin: arg
    .string("The plugin that checks the password. By default, its present one, or `mysql_native_password`.")
    .optional(),
};
type Credentials = Partial<ArgValues<typeof credentialArgs>>;

export const accountSql = ({ user, host }: Account): string => `${literal(user)}@${literal(host)}`;

/** The server keeps hosts in lower case. */
export const findAccount = (client: Client, { user, host }: Account): Row | undefined =>
  client.rows(`SELECT * FROM mysql.user WHERE User = ${literal(user)} AND Host = LOWER(${literal(host)})`)[0];

const pluginOf = (row: Row | undefined): string => row?.get("plugin") || NATIVE;

function nativeHash(password: string): string {
  const once = createHash("sha1").update(password).digest();
  return `*${createHash("sha1").update(once).digest("hex").toUpperCase()}`;
}

/** Undefined when only the server could tell, as with a salted hash. */
function logsInWith(row: Row, wanted: Credentials): boolean | undefined {
  const plugin = pluginOf(row);
  const usesSocket = SOCKET_PLUGINS.includes(plugin);
  if (usesSocket || wanted.unix_socket) return usesSocket === wanted.unix_socket;
  if ((wanted.auth_plugin ?? plugin) !== plugin) return false;
  const stored = row.get(wanted.password_column ?? "") || row.get("authentication_string") || row.get("Password") || "";
  if (!wanted.password) return stored === (wanted.password_hash ?? "");
  return plugin === NATIVE || stored === "" ? stored === nativeHash(wanted.password) : undefined;
}

function checkCredentials({ password, password_hash, allow_passwordless, unix_socket }: Credentials): void {
  const hasSecret = Boolean(password || password_hash);
  if (hasSecret && unix_socket)
    throw new Failure("A user logs in either by unix_socket or with a password. Give only one.");
  if (!hasSecret && !unix_socket && !allow_passwordless) {
    throw new Failure("Give a password or password_hash, or set allow_passwordless or unix_socket.");
  }
}

function identification(isMariaDb: boolean, wanted: Credentials, row: Row | undefined): string {
  if (wanted.unix_socket) return isMariaDb ? "unix_socket" : "auth_socket";
  const plugin = identifier(wanted.auth_plugin ?? (SOCKET_PLUGINS.includes(pluginOf(row)) ? NATIVE : pluginOf(row)));
  if (!wanted.password) return `${plugin} AS ${literal(wanted.password_hash ?? "")}`;
  return isMariaDb ? `${plugin} AS PASSWORD(${literal(wanted.password)})` : `${plugin} BY ${literal(wanted.password)}`;
}

function lookUp(client: Client, account: Account) {
  return { client, row: findAccount(client, account), isMariaDb: client.version().includes("MariaDB") };
}
type Found = ReturnType<typeof lookUp>;

/** A run that set the password of its own login must be able to run again, so the new one is tried too. */
function observeAccount(context: Context, args: Account & Credentials & Login): Found {
  const client = new Client(context, args);
  try {
    return lookUp(client, args);
  } catch (error) {
    if (!(error instanceof AccessDenied) || !args.password || client.user !== args.user) throw error;
    return lookUp(new Client(context, { ...args, connection_pass: args.password }), args);
  }
}

/** Creates the account, or changes the one that was found. */
function defineStep({ client, row, isMariaDb }: Found, wanted: Account & Credentials): Step {
  checkCredentials(wanted);
  return client.step([
    `${row ? "ALTER" : "CREATE"} USER ${accountSql(wanted)} IDENTIFIED WITH ${identification(isMariaDb, wanted, row)}`,
  ]);
}

const dropStep = (client: Client, account: Account): Step | undefined =>
  findAccount(client, account) && client.step([`DROP USER ${accountSql(account)}`]);

export const userFunctions = {
  user_list: defineFunction({
    doc: "Return each account's `User` and `Host`.",
    args: loginArgs,
    run: (args, context) => new Client(context, args).rows("SELECT User, Host FROM mysql.user"),
  }),
  user_info: defineFunction({
    doc: "Return an account's row of mysql.user as text, or None.",
    example: "shop",
    args: { ...accountArgs, ...loginArgs },
    run: (args, context) => findAccount(new Client(context, args), args) ?? null,
  }),
  user_exists: defineFunction({
    doc: "Tell whether an account exists, and has the password if one is given.",
    example: "shop",
    args: {
      ...accountArgs,
      ...secretArgs,
      passwordless: arg.boolean("It must have no password.").default(false),
      unix_socket,
      password_column,
      ...loginArgs,
    },
    run(args, context) {
      const { row } = observeAccount(context, args);
      if (!row || !(args.password || args.password_hash || args.passwordless)) return row !== undefined;
      const fits = logsInWith(row, args);
      if (fits === undefined)
        throw new Failure(`A password kept by ${pluginOf(row)} cannot be compared. Use mysql.verify_login.`);
      return fits;
    },
  }),
  user_create: defineFunction({
    doc: "Create an account. It returns False if it exists.",
    example: "shop password=secret",
    args: { ...accountArgs, ...credentialArgs, ...loginArgs },
    run(args, context) {
      const found = observeAccount(context, args);
      return !found.row && performIfAny(context, defineStep(found, args));
    },
  }),
  user_chpass: defineFunction({
    doc: "Change how an account logs in. It returns False if there is none.",
    example: "shop password=secret",
    args: { ...accountArgs, ...credentialArgs, ...loginArgs },
    run(args, context) {
      const found = observeAccount(context, args);
      return performIfAny(context, found.row && defineStep(found, args));
    },
  }),
  user_remove: defineFunction({
    doc: "Remove an account. It returns False if there is none.",
    example: "shop",
    args: { ...accountArgs, ...loginArgs },
    run: (args, context) => performIfAny(context, dropStep(new Client(context, args), args)),
  }),
  verify_login: defineFunction({
    doc: "Tell whether the server lets a user in.",
    example: "shop secret",
    args: { user: accountArgs.user, password: secretArgs.password.default(""), ...loginArgs },
    run(args, context) {
      try {
        return (
          new Client(context, { ...args, connection_user: args.user, connection_pass: args.password }).version() !== ""
        );
      } catch (error) {
        if (error instanceof AccessDenied) return false;
        throw error;
      }
    },
  }),
};

const namedArgs = { name: accountArgs.user, host: accountArgs.host };

const present = defineState({
  doc: "Keep an account in MariaDB or MySQL. Only a `mysql_native_password` password or a hash can be compared; another is set once. Not yet tested against the real MySQL.",
  args: { ...namedArgs, ...credentialArgs, ...loginArgs },
  observe(args, context) {
    checkCredentials(args);
    return observeAccount(context, { ...args, user: args.name });
  },
  plan(args, found) {
    const subject = `The user ${args.name}@${args.host}`;
    const step = defineStep(found, { ...args, user: args.name });
    if (!found.row) return creation(subject, args.name, step);
    const fits = logsInWith(found.row, args);
    if (fits === false) return reported(subject, "updated", args.name, "Updated", [step]);
    const warning = `A password kept by ${pluginOf(found.row)} cannot be compared, so it was left as it is.`;
    return { ...alreadyPresent(subject), warnings: fits ? [] : [warning] };
  },
});

const absent = defineState({
  doc: "Keep an account out of MySQL or MariaDB.",
  args: { ...namedArgs, ...loginArgs },
  observe: (args, context) => dropStep(new Client(context, args), { ...args, user: args.name }),
  plan: ({ name, host }, drop) => removal(`The user ${name}@${host}`, name, drop),
});

export const userStates = { present, absent };
