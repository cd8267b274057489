// The checks of a minion's way to its master.
import { limits } from "../../config/limits.ts";
import type { MinionConfig } from "../../config/minion.ts";
import { defaultId } from "../../config/minion-id.ts";
import { addressesOf } from "../../minion/link/join-client.ts";
import { checkTrust, keyTrouble } from "../../minion/link/trust.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict } from "../../value/value.ts";
import { ID_RULE, isMinionId, type JoinOffer } from "../../wire/join.ts";
import { masterMark, readToken } from "../../wire/join-token.ts";
import { fingerprint, readKeyPair, readPinnedKey } from "../../wire/link-keys.ts";
import { CLONE_REFUSAL, CLONE_REMEDY } from "../../wire/messages.ts";
import { type Finding, type Findings, fault, faultFrom, ok, skipped, together } from "./finding.ts";
import { type JoinPortState, tryJoinPort, tryLinkPort } from "./ports.ts";

const ENROL = "Start the minion, which offers its key; or give it a token from 'saltbox token create'.";
const NEW_TOKEN = "Set 'join_token' to a new one from 'saltbox token create' on the master.";

export const needsMaster = ({ master_type }: MinionConfig): boolean => master_type !== "disable";

export function minionSettingTroubles(config: MinionConfig, isMasterNamed: boolean, isRunning: boolean): Finding[] {
  const troubles: Finding[] = [];
  if (config.id && !isMinionId(config.id))
    troubles.push(fault(`${JSON.stringify(config.id)} cannot be an id. ${ID_RULE}`, "Change 'id'."));
  // A running minion may have been told with --master.
  if (!isMasterNamed && !isRunning && needsMaster(config) && config.file_client !== "local")
    troubles.push(fault("No master is named.", `Set 'master' in ${config.config_dir}/minion.`));
  try {
    if (config.join_token) readToken(config.join_token);
  } catch (error) {
    troubles.push(faultFrom(error, NEW_TOKEN));
  }
  return troubles;
}

export async function examineMinion(
  config: MinionConfig,
  isMasterNamed: boolean,
  status: Dict | undefined,
): Promise<Findings> {
  if (!needsMaster(config)) return { link: skipped("master_type is disable.") };
  const own = ownKey(config, status);
  const { lookup, addresses } = isMasterNamed
    ? await lookUp(config.master)
    : { lookup: skipped("The configuration names no master, so none was contacted."), addresses: [] };
  const offer = "publicKey" in own ? own : undefined;
  const tries = await Promise.all(
    addresses.map((address) =>
      Promise.all([tryJoinPort(address, config.join_port, offer), tryLinkPort(address, config.link_port)]),
    ),
  );
  // As for the minion, one address that works is enough.
  const score = ([join, link]: (typeof tries)[number]) =>
    Number(join.finding.status === "ok") + Number(link.status === "ok");
  const [join, linkPort] = tries.sort((a, b) => score(b) - score(a))[0] ?? [];
  const noAddress = skipped("There is no address to try.");
  return {
    lookup,
    join_port: join?.finding ?? noAddress,
    link_port: linkPort ?? noAddress,
    key: "publicKey" in own ? checkKey(config, own, join) : own,
    clock: checkClock(join),
    ...linkFindings(status),
  };
}

async function lookUp(names: readonly string[]): Promise<{ lookup: Finding; addresses: string[] }> {
  const answers = await Promise.allSettled(names.map((name) => addressesOf(name, limits.doctorWaitMs)));
  const addresses = [...new Set(answers.flatMap((answer) => (answer.status === "fulfilled" ? answer.value : [])))];
  const troubles = answers
    .filter((answer) => answer.status === "rejected")
    .map(
      ({ reason }): Finding => ({
        status: addresses.length > 0 ? "warning" : "fault",
        detail: faultFrom(reason, "").detail,
        remedy: "Correct 'master', or add the name to DNS or /etc/hosts.",
      }),
    );
  return { lookup: together(troubles, ok(`The master is at ${addresses.join(", ")}.`)), addresses };
}

function ownKey(config: MinionConfig, status: Dict | undefined): JoinOffer | Finding {
  try {
    readPinnedKey(config.pki_dir);
    const publicKey = readKeyPair(config.pki_dir)?.publicKey;
    if (!publicKey) return fault(`This host has no key in ${config.pki_dir} yet.`, ENROL);
    const id = str(status?.get("id") ?? (config.id || defaultId(config)));
    return isMinionId(id) ? { id, publicKey } : skipped("The id is not valid.");
  } catch (error) {
    return faultFrom(error, "Upgrade saltbox on this host.");
  }
}

function checkKey(config: MinionConfig, own: JoinOffer, join: JoinPortState | undefined): Finding {
  const named = `The key of '${own.id}', ${fingerprint(own.publicKey)},`;
  if (!join?.seen) return skipped(`${named} is readable, but ${whyUnasked(join)}`);
  const { masterKey, state } = join.seen;
  try {
    checkTrust(config, join.address, masterKey);
    if (
      config.join_token &&
      !readPinnedKey(config.pki_dir) &&
      readToken(config.join_token).master !== masterMark(masterKey)
    )
      return fault(`The join token is not from the master at ${join.address}.`, NEW_TOKEN);
    if (state === "accepted") return ok(`${named} is accepted.`);
    if (state === undefined)
      return fault(`${named} is not known to the master.`, config.join_token ? NEW_TOKEN : ENROL);
    throw new Failure(keyTrouble(state, config, own));
  } catch (error) {
    return faultFrom(error, "See 'saltbox key' on the master.");
  }
}

const whyUnasked = (join: JoinPortState | undefined): string =>
  join?.seen === null ? "the master is too old to be asked." : "the master could not be asked.";

function checkClock(join: JoinPortState | undefined): Finding {
  if (!join?.seen) return skipped(`Not compared: ${whyUnasked(join)}`);
  const { skewMs = 0 } = join;
  const seconds = Math.round(Math.abs(skewMs) / 1000);
  if (seconds === 0) return ok("This host's clock agrees with the master's.");
  const detail = `This host's clock is ${seconds} s ${skewMs > 0 ? "ahead of" : "behind"} the master's.`;
  return Math.abs(skewMs) <= limits.doctorSkewMsMax
    ? ok(detail)
    : fault(detail, "On the host that is wrong, run: timedatectl set-ntp true");
}

function linkFindings(status: Dict | undefined): Findings {
  const link = status?.get("link");
  if (!isDict(link))
    return { link: skipped("There is no minion to ask."), clones: skipped("There is no minion to ask.") };
  if (link.get("connected"))
    return {
      link: ok(`Connected to ${str(link.get("master") ?? null)}.`),
      clones: ok("This host has the link for its id."),
    };
  const trouble = str(link.get("trouble") ?? null);
  const at = trouble.indexOf(CLONE_REFUSAL);
  if (at < 0)
    return {
      link: faultFrom(new Failure(trouble), "Mend the faults above; the minion keeps trying."),
      clones: skipped("There is no link."),
    };
  return {
    link: skipped("It is refused as a clone's."),
    clones: fault(trouble.slice(at).replace(CLONE_REMEDY, "").trim(), CLONE_REMEDY),
  };
}
