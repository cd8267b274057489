// Salt's file names for the modules that it has several of. Trees compare `test.provider` against them.
import { str } from "../../value/repr.ts";
import type { Dict } from "../../value/value.ts";

const FIXED = new Map([
  ["cmd", "cmdmod"],
  ["group", "groupadd"],
  ["sys", "sysmod"],
  ["user", "useradd"],
]);

const PACKAGES_BY_FAMILY = new Map([
  ["Alpine", "apkpkg"],
  ["Arch", "pacmanpkg"],
  ["Debian", "aptpkg"],
  ["RedHat", "yumpkg"],
  ["Suse", "zypperpkg"],
]);

const SERVICES_BY_FAMILY = new Map([
  ["Alpine", "gentoo_service"],
  ["Debian", "debian_service"],
  ["RedHat", "rh_service"],
]);

export function providerOf(module: string, grains: Dict): string {
  const family = str(grains.get("os_family") ?? "");
  if (module === "pkg") return PACKAGES_BY_FAMILY.get(family) ?? "";
  if (module !== "service") return FIXED.get(module) ?? module;
  return grains.get("init") === "systemd" ? "systemd_service" : (SERVICES_BY_FAMILY.get(family) ?? "linux_service");
}
