// Grains for the kernel, the init system, and saltbox's own process.
import { existsSync, realpathSync } from "node:fs";
import { release, type, version } from "node:os";
import { basename, dirname } from "node:path";
import { SALT_VERSION, VERSION } from "../../config/version.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { localRecords } from "../account-files.ts";
import { ownIds } from "../accounts.ts";
import { findProgram } from "../program-path.ts";
import { systemFolder, systemText, unlessRefused } from "../system-file.ts";
import { machine } from "./machine.ts";

/** The Python whose values, formats and regular expressions templates get. */
const PYTHON_VERSION = [3, 11, 0, "final", 0];

export const systemGrains = () => ({
  kernel: type(),
  kernelrelease: release(),
  kernelversion: version(),
  kernelparams: kernelParameters(systemText("/proc/cmdline") ?? ""),
  cpuarch: machine(),
  machine_id: systemText("/etc/machine-id") ?? systemText("/var/lib/dbus/machine-id"),
  init: initSystem(),
  systemd: systemdRelease(),
  selinux: selinuxStatus(),
  transactional: existsSync("/usr/sbin/transactional-update"),
  zfs_support: existsSync("/sys/module/zfs"),
  ps: "ps -efHww",
});

const kernelParameters = (line: string): Value[] =>
  (line.match(/(?:[^\s"]|"[^"]*")+/g) ?? []).map((word) => {
    const [name = "", ...value] = word.replaceAll('"', "").split("=");
    return [name, value.length > 0 ? value.join("=") : null];
  });

const INIT_BY_PROGRAM = new Map([
  ["dumb-init", "dumb-init"],
  ["my_init", "runit"],
  ["runit", "runit"],
  ["supervisord", "supervisord"],
  ["tini", "tini"],
]);

function initSystem(): string {
  if (existsSync("/run/systemd/system")) return "systemd";
  const words = (systemText("/proc/1/cmdline") ?? "").split(/[\0 ]/);
  if (basename(words[0] ?? "") !== "init") {
    return words.map((word) => INIT_BY_PROGRAM.get(basename(word))).find(Boolean) ?? "unknown";
  }
  const program = basename(unlessRefused(() => realpathSync("/sbin/init")) ?? "");
  if (program === "systemd" || program === "upstart") return program;
  return program === "init" && existsSync("/etc/inittab") ? "sysvinit" : "unknown";
}

/** systemd's private library carries the release in its name. */
function systemdRelease(): Dict | undefined {
  for (const folder of [`/usr/lib/${machine()}-linux-gnu`, "/usr/lib64", "/usr/lib", "/lib"]) {
    const names = systemFolder(`${folder}/systemd`).join("\n");
    const version = names.match(/^libsystemd-shared-(\d+)/m)?.[1];
    if (version) return dict({ version });
  }
  return existsSync("/run/systemd/system") ? dict({ version: "" }) : undefined;
}

function selinuxStatus(): Dict | undefined {
  const enforce = systemText("/sys/fs/selinux/enforce");
  if (enforce !== undefined) return dict({ enabled: true, enforced: enforce === "1" ? "Enforcing" : "Permissive" });
  return existsSync("/usr/sbin/selinuxenabled") ? dict({ enabled: false, enforced: "Disabled" }) : undefined;
}

export function processGrains() {
  const { PATH = "", SHELL, LC_ALL, LC_CTYPE, LANG } = process.env;
  const { uid, gid } = ownIds();
  const nameOf = (table: "passwd" | "group", id: number) =>
    localRecords(table).find((fields) => fields[2] === String(id))?.[0] ?? String(id);
  const [language = "", encoding = "UTF-8"] = (LC_ALL || LC_CTYPE || LANG || "C").split(".");
  return {
    saltversion: SALT_VERSION,
    saltversioninfo: SALT_VERSION.split(".").map(Number),
    saltboxversion: VERSION,
    saltpath: dirname(process.execPath),
    pythonversion: [...PYTHON_VERSION],
    pythonexecutable: findProgram("python3", "/usr/bin") ?? "",
    shell: SHELL || "/bin/sh",
    path: PATH,
    systempath: PATH.split(":"),
    cwd: unlessRefused(() => process.cwd()),
    pid: process.pid,
    uid,
    gid,
    username: nameOf("passwd", uid),
    groupname: nameOf("group", gid),
    locale_info: dict({
      defaultlanguage: language === "C" || language === "POSIX" ? "en_US" : language,
      defaultencoding: encoding,
      detectedencoding: "utf-8",
      // A zone file ends in a line such as CET-1CEST,M3.5.0,M10.5.0/3.
      timezone: systemText("/etc/localtime")?.match(/\n<?([A-Z]{3,}|[-+]\d+)[^\n]*$/)?.[1] ?? "unknown",
    }),
  };
}
