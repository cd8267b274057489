// The checks of a master's ports, key, store and minions.
import { existsSync } from "node:fs";
import { limits } from "../../config/limits.ts";
import type { MasterConfig } from "../../config/master.ts";
import { addressesOf } from "../../minion/link/join-client.ts";
import { databaseOf, storePath } from "../../store/open.ts";
import { MIGRATIONS } from "../../store/sqlite/schema.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, itemsOf, type Value } from "../../value/value.ts";
import { fingerprint, keyPairPath, readKeyPair } from "../../wire/link-keys.ts";
import { MasterClient } from "../../wire/master-client.ts";
import { CLONE_REMEDY } from "../../wire/messages.ts";
import type { DaemonState } from "./daemon.ts";
import { type Finding, type Findings, fault, faultFrom, inTime, ok, skipped, together, warning } from "./finding.ts";
import { tryJoinPort, tryLinkPort, tryListening } from "./ports.ts";

const NO_MASTER = skipped("There is no master to ask.");
const IDS_SHOWN_MAX = 10;
const LOOPBACKS: Readonly<Record<string, string>> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

const idsText = (ids: readonly string[]): string =>
  ids.slice(0, IDS_SHOWN_MAX).join(", ") +
  (ids.length > IDS_SHOWN_MAX ? ` and ${ids.length - IDS_SHOWN_MAX} more` : "");

export const masterSettingTroubles = ({ link_port, join_port }: MasterConfig): Finding[] =>
  link_port === join_port
    ? [fault(`link_port and join_port are both ${link_port}.`, "Give them different ports.")]
    : [];

export async function examineMaster(config: MasterConfig, daemon: DaemonState): Promise<Findings> {
  const failed = (error: unknown) => faultFrom(error, "See the master's log.");
  const [ports, store, minions] = await Promise.all([
    checkPorts(config, daemon),
    inTime("The store", checkStore(config)).catch(failed),
    daemon.status
      ? inTime("The master", checkMinions(config)).catch((error) => ({ minion_keys: failed(error), clock: NO_MASTER }))
      : { minion_keys: NO_MASTER, clock: NO_MASTER },
  ]);
  return { ...ports, key: checkKey(config), store, ...minions, clones: checkClones(daemon.status) };
}

async function checkPorts(config: MasterConfig, { isAbsent, status }: DaemonState): Promise<Findings> {
  const { link_port, join_port } = config;
  const [address] = await addressesOf(config.interface, limits.doctorWaitMs).catch(() => []);
  if (address === undefined) {
    const none = skipped("There is no address to try.");
    const lookup = fault(
      `'interface' is '${config.interface}', which is not an address or a known name.`,
      "Use 0.0.0.0 for all.",
    );
    return { lookup, join_port: none, link_port: none };
  }
  const lookup = ok(`The master's address is ${address}.`);
  if (isAbsent)
    return {
      lookup,
      join_port: tryListening("join_port", address, join_port),
      link_port: tryListening("link_port", address, link_port),
    };
  if (!status) return { lookup, join_port: NO_MASTER, link_port: NO_MASTER };
  const local = LOOPBACKS[address] ?? address;
  const [join, link] = await Promise.all([tryJoinPort(local, join_port), tryLinkPort(local, link_port)]);
  const remedy = "If the port was changed or given as a flag, put it in the configuration and restart the master.";
  const own = (finding: Finding) => (finding.status === "ok" ? finding : { ...finding, remedy });
  return { lookup, join_port: own(join.finding), link_port: own(link) };
}

function checkKey({ pki_dir, data_dir }: MasterConfig): Finding {
  try {
    const keyPair = readKeyPair(pki_dir);
    if (keyPair) return ok(`The fingerprint is ${fingerprint(keyPair.publicKey)}.`);
    return existsSync(storePath(data_dir))
      ? fault(`${keyPairPath(pki_dir)} is missing, and no minion will trust a new key.`, "Restore it from a backup.")
      : skipped("The master makes its key when it first starts.");
  } catch (error) {
    return faultFrom(error, "Upgrade saltbox on this host.");
  }
}

async function checkStore(config: MasterConfig): Promise<Finding> {
  const address = databaseOf(config);
  if (!address) return checkStoreFile(storePath(config.data_dir));
  const { checkDatabase }: typeof import("./database.ts") = require("./database.ts");
  return checkDatabase(address, config);
}

/** From the file's header, since opening a database would create files beside it. */
async function checkStoreFile(path: string): Promise<Finding> {
  const header = Buffer.from(existsSync(path) ? await Bun.file(path).slice(0, 100).arrayBuffer() : new ArrayBuffer(0));
  if (header.length === 0) return skipped("The master makes its store when it first starts.");
  if (header.length < 100 || header.toString("latin1", 0, 16) !== "SQLite format 3\0")
    return fault(`${path} is damaged.`, "Restore it from a backup.");
  const format = header.readUInt32BE(60);
  return format > MIGRATIONS.length
    ? fault(
        `${path} has format ${format}; this saltbox reads up to ${MIGRATIONS.length}.`,
        "Upgrade saltbox on this host.",
      )
    : ok(`${path} has a format that this saltbox reads.`);
}

async function checkMinions({ sock_dir }: MasterConfig): Promise<Findings> {
  using master = new MasterClient(sock_dir);
  const keys = (await master.call("keys.list", undefined)).result;
  const minions = (await master.call("minions.list", undefined)).result;
  const inState = (state: string, trouble: string, remedy: string) => {
    const ids = keys.filter((key) => key.state === state).map(({ id }) => id);
    return ids.length > 0 ? warning(`${trouble}: ${idsText(ids)}.`, remedy) : undefined;
  };
  const connected = minions.filter(({ isConnected }) => isConnected);
  const skewed = connected
    .filter(({ clockSkewMs = 0 }) => Math.abs(clockSkewMs) > limits.doctorSkewMsMax)
    .map(({ id, clockSkewMs = 0 }) => `${id} (${clockSkewMs > 0 ? "+" : ""}${Math.round(clockSkewMs / 1000)} s)`);
  return {
    minion_keys: together(
      [
        inState("pending", "Waiting for a decision", "Compare the fingerprint, then run: saltbox key -a ID"),
        inState("denied", "A second key was offered for", "If the host was rebuilt, run: saltbox key -d ID"),
      ],
      ok(`${minions.length} accepted, ${connected.length} connected.`),
    ),
    clock:
      skewed.length === 0
        ? ok("No minion's clock was far from this one when it connected.")
        : warning(
            `Clocks that were far from this one on connecting: ${idsText(skewed)}.`,
            "On the hosts that are wrong, run: timedatectl set-ntp true",
          ),
  };
}

function checkClones(status: Dict | undefined): Finding {
  const clones = status?.get("clones");
  if (!isDict(clones)) return status ? skipped("The running master is too old to tell.") : NO_MASTER;
  const field = (value: Value, name: string) => (isDict(value) ? value.get(name) : undefined) ?? null;
  const hostText = (host: Value) =>
    [field(host, "host"), field(host, "address")]
      .filter(Boolean)
      .map((part) => str(part))
      .join(" at ");
  const troubles = Array.from(clones, ([id, hosts]) => {
    const refused = itemsOf(field(hosts, "refused"))?.map(hostText).join(", ");
    return fault(
      `Several hosts have the id and key of '${str(id)}'. Linked: ${hostText(field(hosts, "holder"))}. Refused: ${refused}.`,
      CLONE_REMEDY,
    );
  });
  return together(troubles, ok("No two hosts are using one key."));
}
