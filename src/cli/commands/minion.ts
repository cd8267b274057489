// `saltbox minion`.
import { OWN_PORTS } from "../../config/foreign-keys.ts";
import { type MinionConfig, minionKeys, PORT_AFTER_HOST } from "../../config/minion.ts";
import { arg } from "../../value/arg.ts";
import { defineCommand, flag } from "../flags.ts";
import { loadConfig } from "../settings.ts";
import { daemonFlags, runDaemon } from "./daemon.ts";

export default defineCommand({
  summary: "Run the minion, in the foreground.",
  details:
    "It logs to stderr, reloads on SIGHUP and stops on SIGTERM. Jobs that have started carry on, and are collected after a restart.",
  flags: {
    master: flag.value("--master=HOST", arg.string("The master's name or address.").default("salt")).sets("master"),
    id: flag.value("--id=NAME", minionKeys.id).sets("id"),
    masterFinger: flag.value("--master-finger=FINGERPRINT", minionKeys.master_finger).sets("master_finger"),
    token: flag.value("--token=TOKEN", minionKeys.join_token).sets("join_token"),
    ...daemonFlags,
  },
  examples: [
    ["--master salt.example.com --id web1", "Offer this host's key, wait until it is accepted, then take jobs."],
    ["--master salt.example.com --token TOKEN", "Enrol with a join token, and take jobs at once."],
    ["--master 127.0.0.1 --id test1 --root-dir /tmp/test1", "Run in a scratch folder, as any user."],
  ],
  run(invocation) {
    invocation.settings.set("__cli", "salt-minion");
    const { startMinion }: typeof import("../../minion/daemon.ts") = require("../../minion/daemon.ts");
    const { config, warnings } = loadConfig("minion", minionKeys, invocation);
    return runDaemon({ config, warnings: [...warnings, ...portWarnings(config)] }, startMinion);
  },
});

const portWarnings = ({ options }: MinionConfig): string[] =>
  arg
    .strings("")
    .read("master", options.get("master"))
    .filter((host) => PORT_AFTER_HOST.test(host))
    .map((host) => `saltbox does not act on the port in the master's name '${host}'. ${OWN_PORTS}`);
