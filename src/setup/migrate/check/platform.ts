// What a minion's grains say about whether saltbox can run there, and about the protocol that its Salt speaks.
import { str } from "../../../value/repr.ts";
import type { Dict } from "../../../value/value.ts";
import { type Finding, lack, note, unknown } from "./findings.ts";

export type Bridge = "v3" | "v2" | "too-old" | "unknown";

/** The releases of March 2022 brought nonces, without which the bridge refuses a minion. */
const FIRST_WITH_NONCES = new Map([
  [3002, 8],
  [3003, 4],
  [3004, 1],
]);
const FIRST_WITH_VERSION_3 = new Map([
  [3006, 12],
  [3007, 4],
]);

export function bridgeFor(version: string): Bridge {
  const [, first, second = "0"] = /^v?(\d+)(?:\.(\d+))?/.exec(version) ?? [];
  if (first === undefined) return "unknown";
  const [major, minor] = [Number(first), Number(second)];
  const isFrom = (firsts: Map<number, number>) =>
    major > Math.max(...firsts.keys()) || minor >= (firsts.get(major) ?? Infinity);
  return isFrom(FIRST_WITH_VERSION_3) ? "v3" : isFrom(FIRST_WITH_NONCES) ? "v2" : "too-old";
}

/** By the `os` grain: the first release with glibc 2.25 or later. */
const FIRST_WITH_GLIBC: readonly (readonly [RegExp, number])[] = [
  [/^(Debian|Raspbian)$/, 10],
  [/^Ubuntu$/, 17.1],
  [/^(RedHat|CentOS( Stream)?|Rocky|AlmaLinux|OEL|ScientificLinux|CloudLinux)$/, 8],
  [/^Fedora$/, 26],
  [/^SUSE$/, 15],
  [/^(Arch( ARM)?|Manjaro)$/, -Infinity],
];

function hasGlibc(os: string, release: number): boolean | undefined {
  if (os === "Alpine") return false;
  // Amazon Linux went from 2018.03 to 2 and then 2023, and openSUSE Leap from 42 to 15.
  if (os === "Amazon" && release > 0) return release < 2010 || release >= 2022;
  if (os === "SUSE" && Math.floor(release) === 42) return false;
  const first = FIRST_WITH_GLIBC.find(([names]) => names.test(os))?.[1];
  if (first === -Infinity) return true;
  return first === undefined || Number.isNaN(release) ? undefined : release >= first;
}

export const grainText = (grains: Dict, name: string): string => str(grains.get(name) ?? "");

export function platformFindings(grains: Dict): Finding[] {
  const [kernel = "", processor = "", os = "", release = "", init] = [
    "kernel",
    "cpuarch",
    "os",
    "osrelease",
    "init",
  ].map((name) => grainText(grains, name));
  if (kernel === "" || (kernel === "Linux" && processor === ""))
    return [unknown("host", "kernel", "Its grains do not name its kernel and processor.")];
  if (kernel === "proxy") return [lack("host", "kernel", "It is a proxy minion, which saltbox cannot be.")];
  if (kernel !== "Linux")
    return [
      lack("host", "kernel", `saltbox runs only on Linux, and it runs ${kernel === "Darwin" ? "macOS" : kernel}.`),
    ];
  if (processor !== "x86_64" && processor !== "aarch64")
    return [lack("host", "cpuarch", `saltbox runs on x86_64 and aarch64, and it has ${processor}.`)];
  const system = `${os} ${release}`.trim() || "its system";
  const glibc = hasGlibc(os, Number.parseFloat(release));
  if (glibc === false)
    return [lack("host", "glibc", `saltbox needs glibc 2.25 or later, which ${system} does not have.`)];
  return [
    ...(glibc ? [] : [unknown("host", "glibc", `Whether ${system} has glibc 2.25 or later is not known.`)]),
    ...(init && init !== "systemd"
      ? [note("host", "init", "It has no systemd, so its move needs unmanaged=True.")]
      : []),
  ];
}

export function versionFindings(version: string): Finding[] {
  const upgrade = "Upgrade it to 3006.12, 3007.4 or later first, or install saltbox there by hand.";
  return {
    v3: [],
    v2: [note("host", "saltversion", `Salt ${version} needs salt_minions_v2 until it has moved.`)],
    "too-old": [lack("host", "saltversion", `Salt ${version} is too old for a saltbox master. ${upgrade}`)],
    unknown: [unknown("host", "saltversion", "Its release of Salt is not known.")],
  }[bridgeFor(version)];
}
