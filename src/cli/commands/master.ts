// `saltbox master`.
import { masterKeys } from "../../config/master.ts";
import { arg } from "../../value/arg.ts";
import { defineCommand, flag, UsageFailure } from "../flags.ts";
import { loadConfig } from "../settings.ts";
import { rootsArg } from "../shared-flags.ts";
import { printLine } from "../stdio.ts";
import { daemonFlags, runDaemon } from "./daemon.ts";

export default defineCommand({
  summary: "Run the master, in the foreground.",
  details:
    "It logs to stderr, reloads on SIGHUP and stops on SIGTERM. Jobs that are under way carry on, and are collected after a restart.",
  flags: {
    interface: flag.value("--interface=ADDRESS", masterKeys.interface).sets("interface"),
    autoAccept: flag.switch("--auto-accept", masterKeys.auto_accept.parts.doc).sets("auto_accept"),
    fileRoot: flag.value("--file-root=DIR", rootsArg("The state tree, as the base environment.")).sets("file_roots"),
    pillarRoot: flag.value("--pillar-root=DIR", rootsArg("The pillar tree, likewise.")).sets("pillar_roots"),
    web: flag.switch("--web", "Serve the dashboard and the API on loopback, and print a one-time login link."),
    webPort: flag.value(
      "--web-port=PORT",
      arg.integer("The port for --web; by default, the API's.", 1, 65535).optional(),
    ),
    ...daemonFlags,
  },
  examples: [
    ["", "Serve /srv/salt and /srv/pillar, with the settings in /etc/saltbox/master if there is one."],
    ["--root-dir /tmp/m --interface 127.0.0.1 --file-root ./salt", "Run in a scratch folder, as any user."],
  ],
  run(invocation) {
    invocation.settings.set("__cli", "salt-master");
    const { startMaster }: typeof import("../../master/daemon.ts") = require("../../master/daemon.ts");
    const { web, webPort } = invocation.flags;
    if (webPort !== undefined && !web) throw new UsageFailure("--web-port needs --web.");
    const announce = (link: string) => printLine(`Open the dashboard with this link, which works once: ${link}`);
    return runDaemon(loadConfig("master", masterKeys, invocation), (config, log, reloads) =>
      startMaster(config, log, reloads, web ? { port: webPort, announce } : undefined),
    );
  },
});
