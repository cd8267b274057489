// Works out who a command runs as, where, and with which environment.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import { limits } from "../config/limits.ts";
import { Failure, Missing } from "../value/failure.ts";
import { findAccount, findGroup, ownIds } from "./accounts.ts";
import { statOf } from "./entry.ts";
import { type Environment, variablesOf } from "./environment.ts";
import type { Account } from "./native/addon.d.ts";
import { addon } from "./native/load.ts";
import { findProgram } from "./program-path.ts";
import { runProgram, type StartOptions } from "./run.ts";
import { unlessRefused } from "./system-file.ts";

export interface CommandSetting {
  /** By default, the user's home. */
  readonly cwd?: string | undefined;
  readonly runas?: string | undefined;
  readonly group?: string | undefined;
  readonly umask?: number | undefined;
  /** Added to our own environment, or with `isEnvClean` used in its place. */
  readonly env?: Environment | undefined;
  readonly isEnvClean?: boolean | undefined;
  readonly prependPath?: string | undefined;
  /** Otherwise the locale is C, so that output can be parsed. */
  readonly keepsLocale?: boolean | undefined;
}

const LOCALE_PARTS =
  "ADDRESS COLLATE CTYPE IDENTIFICATION MEASUREMENT MESSAGES MONETARY NAME NUMERIC PAPER TELEPHONE TIME";
const C_LOCALE: Environment = Object.fromEntries(
  ["LANGUAGE", ...LOCALE_PARTS.split(" ").map((part) => `LC_${part}`)].map((name) => [name, "C"]),
);

export function startOptions(setting: CommandSetting, shell: string | undefined): StartOptions {
  const account = setting.runas === undefined ? undefined : findAccount(setting.runas);
  if (setting.runas !== undefined && !account) throw new Missing(`There is no user '${setting.runas}' to run as.`);
  const user = identity(account, setting.group);
  const cwd = workingFolder(setting.cwd, account?.home ?? homedir());
  const login = account && loginEnvironment(account, shell ?? "/bin/sh");
  return { env: environmentFor(setting, login), cwd, user, umask: setting.umask };
}

/** What most commands get. Copying it for each would be a good part of the cost of a short one. */
let usual: { readonly env: Environment; readonly madeFrom: readonly string[] } | undefined;

function environmentFor(setting: CommandSetting, login: Environment | undefined): Environment {
  const { env = {}, isEnvClean, keepsLocale, prependPath } = setting;
  if (login || isEnvClean || keepsLocale || prependPath || Object.keys(env).length > 0) {
    return newEnvironment(setting, login);
  }
  const own = variablesOf(process.env);
  if (usual?.madeFrom !== own) usual = { env: newEnvironment({}), madeFrom: own };
  return usual.env;
}

function newEnvironment(setting: CommandSetting, login?: Environment): Environment {
  const env: Record<string, string | undefined> = {
    ...(setting.isEnvClean ? undefined : process.env),
    // A daemon that the command starts must not report to systemd as if it were the minion.
    NOTIFY_SOCKET: undefined,
    ...(setting.keepsLocale ? undefined : C_LOCALE),
    ...login,
    ...setting.env,
  };
  if (setting.prependPath) env.PATH = [setting.prependPath, env.PATH].filter(Boolean).join(":");
  return env;
}

const isFolder = (path: string): boolean => unlessRefused(() => statOf(path, true))?.isDirectory() ?? false;

/** Only a folder that we may search has a `.` for us. */
const mayEnter = (folder: string): boolean => existsSync(`${folder}/.`);

function workingFolder(given: string | undefined, home: string): string {
  if (!given) return mayEnter(home) ? home : "/";
  if (!isAbsolute(given)) throw new Failure(`The working directory '${given}' must be an absolute path.`);
  if (!isFolder(given)) throw new Missing(`The working directory '${given}' does not exist.`);
  return given;
}

function identity(account: Account | undefined, groupName: string | undefined): StartOptions["user"] {
  if (!account && groupName === undefined) return undefined;
  const own = ownIds();
  const uid = account?.uid ?? own.uid;
  const gid = groupName === undefined ? account?.gid : findGroup(groupName)?.gid;
  if (gid === undefined) throw new Missing(`There is no group '${groupName}' to run as.`);
  if (own.uid === 0) return { uid, gid, groups: account ? addon().groupsOf(account.name, account.gid) : [gid] };
  if (uid === own.uid && (groupName === undefined || gid === own.gid)) return undefined;
  throw new Failure("Only root can run a command as another user or group.");
}

/** What the user has after logging in, as in Salt. It is read afresh, since an earlier state may edit a profile. */
function loginEnvironment({ name, home, shell: ownShell }: Account, shell: string): Environment {
  const essentials = { HOME: home, USER: name, LOGNAME: name };
  const su = ownIds().uid === 0 ? findProgram("su") : undefined;
  if (!su) return { SHELL: ownShell, ...essentials };
  // Profiles may print anything, so the variables follow a mark.
  const mark = crypto.randomUUID();
  const { stdout } = runProgram([su, "-s", shell, "-", name, "-c", `printf ${mark}; exec cat /proc/self/environ`], {
    cwd: "/",
    timeoutMs: limits.systemQueryMsMax,
  });
  const listing = Buffer.from(stdout).toString().split(mark)[1] ?? "";
  const variables = Array.from(listing.matchAll(/([^\0=]+)=([^\0]*)\0/g), ([, key, value]) => [key, value]);
  return { ...Object.fromEntries(variables), ...essentials };
}
