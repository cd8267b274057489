// `saltbox migrate check`: reads a Salt installation, changes nothing, and says what can move.
import { join } from "node:path";
import { entryBehind } from "../../../host/entry.ts";
import { Failure } from "../../../value/failure.ts";
import { SaltConfig } from "../salt-config.ts";
import { type Finding, Findings } from "./findings.ts";
import { checkMaster } from "./master.ts";
import { checkOwnMinion } from "./own-minion.ts";
import type { CheckReport } from "./report.ts";

export function checkInstallation(folder: string, isWanted: (id: string) => boolean): CheckReport {
  const [master, minion] = [readRole(folder, "master"), readRole(folder, "minion")];
  if (!master && !minion) throw new Failure(`${folder} holds the settings of neither a Salt master nor a minion.`);
  const findings = new Findings();
  findings.add(...(master?.unread ?? []), ...(minion?.unread ?? []));
  const { minions = [], callCount = 0 } = master ? checkMaster(master.salt, master.unread, isWanted, findings) : {};
  const own = minion && checkOwnMinion(minion.salt, minion.unread, minions, findings);
  const all = own && isWanted(own.id) ? [...minions.filter(({ id }) => id !== own.id), own] : minions;
  for (const each of all) findings.add(...each.findings.filter(isOfTheInstallation));
  return {
    folder,
    roles: [master, minion].flatMap((role) => role?.salt.role ?? []),
    callCount,
    findings: findings.all,
    minions: all.sort((a, b) => (a.id < b.id ? -1 : 1)),
  };
}

/** Undefined if the host does not have that role. A master may run on its defaults alone, but has a key. */
function readRole(folder: string, role: SaltConfig["role"]) {
  const faults = new Findings();
  const salt = new SaltConfig(folder, role, faults.attempt);
  const signs = [role, ...(role === "master" ? ["pki/master/master.pem"] : [])].map((name) => join(folder, name));
  const isThere = signs.some((path) => new Findings().attempt(path, () => entryBehind(path)));
  return isThere || salt.options.size > 0 || faults.all.length > 0 ? { salt, unread: faults.all } : undefined;
}

const isOfTheInstallation = ({ severity, kind, place }: Finding): boolean =>
  kind === "file" || (severity === "lack" && place !== undefined && kind !== "compile");
