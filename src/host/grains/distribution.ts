// The grains that name the distribution, from os-release and lsb-release. Their spellings are Salt's.
import { machine } from "./machine.ts";

export type ReadFile = (path: string) => string | undefined;

interface Naming {
  readonly os: string;
  readonly family: string;
}

/** By os-release ID, for the distributions whose `os` is not simply their NAME less "Linux". */
const OS_BY_ID = new Map([
  ["alinux", "Alinux"],
  ["almalinux", "AlmaLinux"],
  ["amzn", "Amazon"],
  ["cloudlinux", "CloudLinux"],
  ["linuxmint", "Mint"],
  ["ol", "OEL"],
  ["pop", "Pop"],
  ["rhel", "RedHat"],
  ["scientific", "ScientificLinux"],
]);

/** By ID, or by any word of ID_LIKE. */
const FAMILY_BY_ID = new Map([
  ["alpine", "Alpine"],
  ["arch", "Arch"],
  ["centos", "RedHat"],
  ["debian", "Debian"],
  ["fedora", "RedHat"],
  ["gentoo", "Gentoo"],
  ["opensuse", "Suse"],
  ["photon", "RedHat"],
  ["rhel", "RedHat"],
  ["sles", "Suse"],
  ["suse", "Suse"],
  ["ubuntu", "Debian"],
]);

const DEBIAN_ARCHITECTURES = new Map([
  ["aarch64", "arm64"],
  ["x86_64", "amd64"],
]);

export function distributionGrains(read: ReadFile, cpu: string = machine()) {
  const release = assignments(read("/etc/os-release") ?? read("/usr/lib/os-release"));
  const lsb = assignments(read("/etc/lsb-release"));
  const id = release.get("ID") ?? "linux";
  const name = release.get("NAME") ?? lsb.get("DISTRIB_ID") ?? "Linux";
  const { os, family } = naming(id, name, release.get("ID_LIKE") ?? "");
  const osfullname = name === "openSUSE Leap" ? "Leap" : name;
  // CentOS Linux keeps its minor release out of os-release.
  const centosRelease = name === "CentOS Linux" ? read("/etc/centos-release")?.match(/\d[\d.]*/)?.[0] : undefined;
  const osrelease = centosRelease ?? lsb.get("DISTRIB_RELEASE") ?? release.get("VERSION_ID") ?? "";
  const releaseParts = osrelease.split(".").map((part) => (/^\d+$/.test(part) ? Number(part) : part));
  const [major] = releaseParts;
  const codename = lsb.get("DISTRIB_CODENAME") ?? release.get("VERSION_CODENAME") ?? release.get("PRETTY_NAME") ?? "";
  const bracketed = release.get("VERSION")?.match(/\((.*)\)/)?.[1];
  const oscodename = (["almalinux", "rhel", "rocky"].includes(id) && bracketed) || codename;
  const fingerName = os === "Debian" || os === "Raspbian" ? os : osfullname;
  return {
    os,
    os_family: family,
    osfullname,
    oscodename,
    osrelease,
    osrelease_info: releaseParts,
    osmajorrelease: typeof major === "number" ? major : undefined,
    osfinger: `${fingerName}-${os === "Ubuntu" || os === "Pop" ? osrelease : major}`,
    osarch: (family === "Debian" && DEBIAN_ARCHITECTURES.get(cpu)) || cpu,
    lsb_distrib_id: lsb.get("DISTRIB_ID") ?? name,
    lsb_distrib_release: centosRelease ? undefined : osrelease || undefined,
    lsb_distrib_codename: id === "almalinux" || id === "rocky" ? oscodename : codename,
    lsb_distrib_description: lsb.get("DISTRIB_DESCRIPTION"),
  };
}

function naming(id: string, name: string, like: string): Naming {
  const family = [id, ...like.split(" ")].map((word) => FAMILY_BY_ID.get(word)).find(Boolean);
  const os = family === "Suse" ? "SUSE" : (OS_BY_ID.get(id) ?? (name.replace(/\W(gnu\/)?linux/i, "").trim() || name));
  return { os, family: family ?? os };
}

/** The `KEY=value` lines of a file in shell syntax. */
function assignments(text = ""): Map<string, string> {
  const lines = text.matchAll(/^\s*(\w+)=(["']?)(.*?)\2\s*$/gm);
  return new Map(Array.from(lines, ([, key = "", , value = ""]) => [key, value.replace(/\\(["$\\`])/g, "$1")]));
}
