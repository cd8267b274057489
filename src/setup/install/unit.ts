// The systemd unit of each daemon.
import { limits } from "../../config/limits.ts";
import { entryAt, entryBehind } from "../../host/entry.ts";
import { Failure } from "../../value/failure.ts";
import type { Layout } from "./layout.ts";
import { keepCopy, linkAt, type Plan, type Step, textAt, writeUnlessSame } from "./plan.ts";

/** Longer than the default `watchdog_timeout`, since the daemon's own watchdog can say what was stuck. */
const WATCHDOG_SECONDS = 180;
/** Each minion takes a descriptor. This is systemd's usual hard limit. */
const MASTER_FILES_MAX = 524_288;

/** The checksum tells a unit that any version wrote from one that a person has changed. */
const heading = (body: string) =>
  `# Written by saltbox install (${Bun.hash.crc32(body).toString(16)}). Put changes in a drop-in: systemctl edit\n`;

export function isOwnUnit(text: string): boolean {
  const body = text.slice(text.indexOf("\n") + 1);
  return text === heading(body) + body;
}

function unitWord(word: string): string {
  if (/[\p{Cc}"'\\$]/u.test(word))
    throw new Failure(`A service cannot use ${JSON.stringify(word)}. Choose a path with no quote, backslash or $.`);
  return /^[\w./-]+$/.test(word) ? word : `"${word.replaceAll("%", "%%")}"`;
}

function unitText(layout: Layout): string {
  const body = `[Unit]
Description=saltbox ${layout.role}
After=network.target
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart=${layout.daemonWords.map(unitWord).join(" ")}
# A minimal system has no kill but the shell's.
ExecReload=/bin/sh -c 'kill -HUP $$MAINPID'
# This sets HOME for jobs.
User=root
Restart=always
RestartSec=2
TimeoutStartSec=${limits.serviceStartMsMax / 1000}
WatchdogSec=${WATCHDOG_SECONDS}
# The usual SIGABRT would be logged as a crash, and could put the key in a core file.
WatchdogSignal=SIGKILL
# Jobs outlive the daemon, and the daemon outlives a job that runs out of memory.
KillMode=process
OOMPolicy=continue
TasksMax=infinity
${layout.role === "master" ? `LimitNOFILE=${MASTER_FILES_MAX}\n` : ""}
[Install]
WantedBy=multi-user.target
`;
  return heading(body) + body;
}

/** A host that has systemd gets the unit even if that is not running, as while an image is built. */
export function planUnit(layout: Layout, force: boolean): Partial<Plan> {
  const { root, unitFile, unitName, bootLink } = layout;
  if (root === "/" && !entryBehind("/etc/systemd/system")) return {};
  if (linkAt(unitFile) === "/dev/null") throw new Failure(`${unitName} is masked. Run: systemctl unmask ${unitName}`);
  const present = textAt(unitFile);
  const isForeign = present !== undefined && !isOwnUnit(present);
  if (isForeign && !force) {
    throw new Failure(
      `${unitFile} was written or changed by hand. Add --force to replace it and keep a copy; ` +
        `changes made with 'systemctl edit ${unitName}' are never touched.`,
    );
  }
  const enable: Step = { op: "link", path: bootLink, target: unitFile, says: `Enable ${unitName} at boot` };
  return {
    steps: [
      ...(isForeign ? [keepCopy(unitFile)] : []),
      ...writeUnlessSame(unitFile, unitText(layout), `Write the unit ${unitFile}`),
      ...(entryAt(bootLink) ? [] : [enable]),
    ],
  };
}
