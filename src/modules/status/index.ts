// The state of the host.
import { availableParallelism } from "node:os";
import { callFunction, defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { fnmatch } from "../../formats/fnmatch.ts";
import { strftime } from "../../formats/strftime.ts";
import { userName } from "../../host/accounts.ts";
import { stampOf } from "../../host/clock.ts";
import { secondsUp } from "../../host/counters.ts";
import { activeMounts, spaceAt } from "../../host/mounts.ts";
import { allProcesses } from "../../host/process-table.ts";
import { findProgram } from "../../host/program-path.ts";
import { unlessRefused } from "../../host/system-file.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict } from "../../value/value.ts";
import { linesOf, listedProcesses } from "../ps/listing.ts";
import * as counters from "./counters.ts";

const time = defineFunction({
  doc: "The local time on the minion.",
  example: "'%Y-%m-%d %H:%M'",
  args: { format: arg.string("A strftime format.").default("%A, %d. %B %Y %I:%M%p") },
  run: ({ format }) => strftime(format, Date.now() / 1000),
});

const uptime = defineFunction({
  doc: "How long the host has been up, since when in UTC, and how many users are logged in.",
  args: {},
  run() {
    const seconds = Math.floor(secondsUp());
    const since = new Date(Date.now() - seconds * 1000);
    const minutes = Math.floor(seconds / 60);
    const hours = Math.floor(minutes / 60);
    return dict({
      seconds,
      since_iso: stampOf(since.getTime()),
      since_t: Math.floor(since.getTime() / 1000),
      days: Math.floor(hours / 24),
      time: `${hours % 24}:${minutes % 60}`,
      users: findProgram("who") && linesOf(["who"]).length,
    });
  },
});

const diskusage = defineFunction({
  doc: "The total and available bytes of file systems.",
  example: "/ 'ext?'",
  args: { args: arg.rest("Paths, and globs for types of file system; by default, all that are mounted.") },
  run({ args }) {
    const wanted = args.length > 0 ? args.map(str) : ["*"];
    const usage: Dict = new Map();
    const add = (path: string) => {
      const { available, total } = spaceAt(path);
      usage.set(path, dict({ available, total }));
    };
    for (const { path, fstype } of activeMounts()) {
      // Even root is kept out of some, such as a user's FUSE mount.
      if (wanted.some((glob) => fnmatch(fstype, glob))) unlessRefused(() => add(path));
    }
    for (const path of wanted) if (path.startsWith("/")) add(path);
    return usage;
  },
});

const nproc = defineFunction({
  doc: "How many processors the minion may use.",
  args: {},
  run: () => availableParallelism(),
});

const pid = defineFunction({
  doc: "The ids of the processes whose line in `ps -ef` matches, one a line.",
  example: "sshd",
  args: { sig: arg.string("A regular expression.") },
  run: ({ sig }) =>
    listedProcesses("-efHww", sig, "status.pid")
      .map((line) => line.split(/\s+/)[1])
      .join("\n"),
});

const procs = defineFunction({
  doc: "The user and command line of every process, by its id.",
  args: {},
  run: () =>
    new Map(
      allProcesses().map((found) => [
        String(found.pid),
        dict({ user: String(userName(found.effectiveUid)), cmd: found.argv.join(" ") || `[${found.name}]` }),
      ]),
    ),
});

const w = defineFunction({
  doc: "Who is logged in, and what they are running.",
  args: {},
  run() {
    // Distributions differ in whether there is a FROM column, so the heading decides.
    const [, heading = "", ...sessions] = linesOf(["w"]);
    return sessions.map((line) => {
      const words = line.split(/\s+/);
      // A session with no terminal leaves that column blank.
      if (line[heading.indexOf("TTY")] === " ") words.splice(1, 0, "");
      if (heading.includes("FROM")) words.splice(2, 1);
      const [user, tty, login, idle, jcpu, pcpu, ...what] = words;
      return dict({ idle, jcpu, login, pcpu, tty, user, what: what.join(" ") });
    });
  },
});

const OVERVIEW = "cpuinfo cpustats diskstats diskusage loadavg meminfo netdev netstats uptime vmstats w".split(" ");

const all_status = defineFunction({
  doc: `The answers of ${OVERVIEW.join(", ")} together.`,
  args: {},
  run: (_, context) => new Map(OVERVIEW.map((name) => [name, callFunction(context, `status.${name}`)])),
});

export default {
  functions: { ...counters, all_status, diskusage, nproc, pid, procs, time, uptime, w },
} satisfies Module;
