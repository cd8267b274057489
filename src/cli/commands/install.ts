// `saltbox install`.
import { configure } from "../../config/configure.ts";
import { masterKeys } from "../../config/master.ts";
import { type MinionConfig, minionConfig, minionKeys } from "../../config/minion.ts";
import { defaultId } from "../../config/minion-id.ts";
import { quoteShellWord } from "../../formats/shell-words.ts";
import { applyPlan, lockHost } from "../../setup/install/apply.ts";
import { planInstall } from "../../setup/install/install.ts";
import { DEFAULT_BIN_DIR, Layout } from "../../setup/install/layout.ts";
import { type ServiceState, serviceState } from "../../setup/install/programs.ts";
import { askStatus, awaitLink, linkReport } from "../../setup/install/report.ts";
import { presentOptions, withRoot } from "../../setup/install/settings.ts";
import { readToken } from "../../setup/install/token-input.ts";
import { arg } from "../../value/arg.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import { ID_RULE, isMinionId } from "../../wire/join.ts";
import { fingerprint, readKeyPair, readPinnedKey } from "../../wire/link-keys.ts";
import { defineCommand, type FlagValues, flag, flagGroup, UsageFailure } from "../flags.ts";
import { pathArg } from "../shared-flags.ts";
import { printLine, printNotice } from "../stdio.ts";
import { installFlags, isIdle, printDryRun, printStep, roleIn, saltNames } from "./install-shared.ts";

const STATUS_NOT_CONNECTED = 2;

const roleFlags = {
  minion: flagGroup("For a minion", {
    master: flag.value("--master=HOST", arg.string("The master's name or address.").optional()).sets("master"),
    id: flag.value("--id=NAME", arg.string("The minion's name; by default, the host's.").optional()).sets("id"),
    token: flag.value("--token=TOKEN", arg.string("Enrol with this token, from 'saltbox token create'.").optional()),
    tokenFile: flag.value(
      "--token-file=FILE",
      arg.string("Read the token from FILE, or from stdin for -, which keeps it out of the process list.").optional(),
    ),
    masterFinger: flag.value("--master-finger=FINGERPRINT", minionKeys.master_finger).sets("master_finger"),
    wait: flag.value("--wait=SECONDS", arg.number("How long to wait for the minion to connect.").default(20)),
  }),
  master: flagGroup("For a master", {
    interface: flag
      .value("--interface=ADDRESS", arg.string("The address to listen on; by default, all.").optional())
      .sets("interface"),
  }),
};

const flags = {
  linkPort: flag.value("--link-port=PORT", minionKeys.link_port).sets("link_port"),
  joinPort: flag.value("--join-port=PORT", minionKeys.join_port).sets("join_port"),
  binDir: flag.value("--bin-dir=DIR", pathArg(`Where the binary goes; by default ${DEFAULT_BIN_DIR}.`)),
  saltNames: flag.switch("--salt-names", "Link salt, salt-call, salt-key and Salt's other names to the binary."),
  saltNamesDir: flag.value("--salt-names-dir=DIR", pathArg("The same, and in DIR too: /usr/bin, for cron jobs.")),
  noStart: flag.switch("--no-start", "Enable the service for the next boot, but do not start it."),
  force: flag.switch("--force", "Change differing settings, replace an edited unit or a newer binary, shadow Salt."),
  ...installFlags,
  ...roleFlags.minion,
  ...roleFlags.master,
};

export default defineCommand({
  summary: "Install a master or a minion as a service, and start it.",
  usage: "master|minion",
  details:
    "It copies this binary, and writes a configuration and a systemd unit. Running it again changes nothing. The " +
    "exit status is 1 if the install failed and was undone, and 2 if the minion is installed but cannot connect.",
  flags,
  examples: [
    ["master", "Serve /srv/salt and /srv/pillar, now and after each boot."],
    ["minion --master salt.example.com --token TOKEN", "Enrol this host, and wait until it is connected."],
    ["minion --master salt.example.com --dry-run", "Show what would be done."],
  ],
  async run({ words, flags, settings }) {
    const layout = new Layout(roleIn(words), flags);
    const isMinion = layout.role === "minion";
    refuseStrayFlags(isMinion ? "master" : "minion", flags);
    const token = await tokenOf(flags);
    using _lock = flags.dryRun ? undefined : lockHost(layout);
    const present = presentOptions(layout);
    const wanted = new Map(withRoot(layout, settings));
    const options: Dict = new Map([...present, ...wanted, ["config_dir", layout.configDir]]);
    const minion = isMinion ? checkedMinion(options) : undefined;
    // The key is accepted under this id, whatever the host is called by its first start.
    if (minion && token && !present.get("id")) wanted.set("id", minion.id);
    const service = serviceState(layout);
    const names = flags.saltNames || flags.saltNamesDir ? saltNames() : [];
    const starts = !flags.noStart;
    const plan = planInstall({ layout, service, present, wanted, saltNames: names, starts, force: flags.force });

    // A minion that is connected as it was asked to be needs no token, and its own may have expired by now.
    const isSettled = ["master", "id"].every((key) => !settings.has(key) || settings.get(key) === present.get(key));
    const enrols = minion && token && !(isSettled && (await isConnected(minion)));
    const enrolment = enrols ? [`Enrol as ${minion.id} at ${minion.master.join(", ")}, with the token`] : [];
    if (flags.dryRun) {
      printDryRun(plan, enrolment);
      return 0;
    }
    for (const line of enrolment) printStep(line);
    if (enrols) await enrol(minion, token);
    applyPlan(plan, printStep);
    if (isIdle(plan)) printLine(`The ${layout.role} is already installed. Nothing to change.`);
    for (const note of plan.notes) printLine(note);
    if (token && !enrols) printLine("The token was not used, since this minion is already enrolled.");

    const master = isMinion ? undefined : configure(masterKeys, options);
    const isStarted = service !== "unmanaged" && starts;
    if (!isStarted && !(await askStatus(layout.role, (minion ?? master)?.sock_dir ?? ""))) {
      if (service === "unmanaged") printLine(howToStart(layout));
      return 0;
    }
    if (service === "unmanaged" && !isIdle(plan)) printLine(`Restart the running ${layout.role} to apply this.`);
    if (master) reportMaster(layout, master);
    return minion ? reportMinion(minion, flags.wait, service) : 0;
  },
});

function refuseStrayFlags(role: keyof typeof roleFlags, given: FlagValues<typeof flags>): void {
  for (const [key, { parts }] of Object.entries(roleFlags[role])) {
    if (given[key as keyof typeof flags] !== parts.fallback)
      throw new UsageFailure(`'${parts.names[0]}' is for installing a ${role}.`);
  }
}

async function tokenOf({ token, tokenFile }: FlagValues<typeof flags>): Promise<string | undefined> {
  if (token !== undefined && tokenFile !== undefined) throw new UsageFailure("Give --token or --token-file, not both.");
  if (token?.trim() === "") throw new UsageFailure("'--token' is empty.");
  const path = token === "-" ? token : tokenFile;
  return path === undefined ? token?.trim() : readToken(path);
}

function checkedMinion(options: Dict): MinionConfig {
  const config = minionConfig(options);
  if (!options.get("master") && config.master_type !== "disable")
    throw new UsageFailure("Name the master, with --master HOST.");
  const id = config.id || defaultId(config);
  if (!isMinionId(id)) throw new Failure(`${JSON.stringify(id)} cannot be a minion's id. ${ID_RULE} Give --id.`);
  return minionConfig(new Map([...options, ["id", id]]));
}

const isConnected = async ({ sock_dir }: MinionConfig) => (await linkReport(sock_dir)).state === "connected";

async function enrol(config: MinionConfig, token: string): Promise<void> {
  const { enrolWithToken }: typeof import("../../minion/link/enrol.ts") = require("../../minion/link/enrol.ts");
  try {
    await enrolWithToken(config, token);
  } catch (error) {
    if (!(error instanceof Failure) && !errorCode(error)) throw error;
    const cause = errorCode(error) === "ENOSPC" ? `Cannot write to ${config.pki_dir}: the disk is full.` : undefined;
    throw new Failure(`${cause ?? messageOf(error)}\nNothing was installed.`, { cause: error });
  }
}

const shellJoin = (words: readonly string[]): string => words.map(quoteShellWord).join(" ");

const howToStart = ({ root, daemonWords }: Layout): string =>
  `${root === "/" ? "systemd is not running here" : "Under --root-dir no service is started"}. Run this in the ` +
  `foreground, under a supervisor that restarts it and stops only that process:\n  ${shellJoin(daemonWords)}`;

function reportMaster(layout: Layout, config: { pki_dir: string; link_port: number; join_port: number }): void {
  printLine(`The master is running, on ports ${config.link_port} and ${config.join_port}.`);
  const keys = readKeyPair(config.pki_dir);
  if (keys) printLine(`Its fingerprint is ${fingerprint(keys.publicKey)}`);
  printLine(`To add a host, run: ${shellJoin(["saltbox", "token", "create", ...layout.configWords])}`);
}

async function reportMinion(config: MinionConfig, waitSeconds: number, service: ServiceState): Promise<number> {
  if (config.master_type === "disable") {
    printLine(`The minion ${config.id} is running, with no master.`);
    return 0;
  }
  const { state, text } = await awaitLink(config.sock_dir, waitSeconds * 1000);
  if (state === "trouble") {
    const log = service === "unmanaged" ? "" : ", or: journalctl -u saltbox-minion";
    printNotice(`The minion is installed, but not connected. ${text}\nIt keeps trying. See 'saltbox doctor'${log}`);
    return STATUS_NOT_CONNECTED;
  }
  const masterKey = state === "pending" && readPinnedKey(config.pki_dir);
  if (masterKey) printLine(`The minion is running, and trusts the master with the key ${fingerprint(masterKey)}.`);
  printLine(text);
  return 0;
}
