// The order of package versions, as dpkg and rpm define it.

/** Negative, zero or positive. */
export type CompareVersions = (a: string, b: string) => number;

/** `epoch:version-release`, where only the version is required. */
function parts(text: string): { epoch: string; version: string; release: string | undefined } {
  const [, epoch = "0", version = "", release] = /^(?:(\d+):)?(.*?)(?:-([^-]*))?$/s.exec(text.trim()) ?? [];
  return { epoch, version, release };
}

const order = <T>(a: T, b: T): number => (a < b ? -1 : a > b ? 1 : 0);
const compareDigits = (a: string, b: string): number => order(BigInt(a), BigInt(b));

export const compareDebian: CompareVersions = (left, right) => {
  const [a, b] = [parts(left), parts(right)];
  return (
    compareDigits(a.epoch, b.epoch) || debianPart(a.version, b.version) || debianPart(a.release ?? "", b.release ?? "")
  );
};

/** Runs of other characters and runs of digits take turns. */
function debianPart(left: string, right: string): number {
  const [a, b] = [left.split(/(\d+)/), right.split(/(\d+)/)];
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const [x, y] = [a[index] ?? "", b[index] ?? ""];
    const difference = index % 2 === 1 ? compareDigits(x, y) : order(debianSortKey(x), debianSortKey(y));
    if (difference !== 0) return difference;
  }
  return 0;
}

/** A tilde sorts before the end, the end before letters, and letters before the rest. */
const debianSortKey = (text: string): string =>
  `${text.replace(/./gs, (character) => (character === "~" ? "0" : /[a-z]/i.test(character) ? "2" : "3") + character)}1`;

/** A version with no release equals any release of it. */
export const compareRpm: CompareVersions = (left, right) => {
  const [a, b] = [parts(left), parts(right)];
  const releases = a.release && b.release ? rpmPart(a.release, b.release) : 0;
  return compareDigits(a.epoch, b.epoch) || rpmPart(a.version, b.version) || releases;
};

/** From the lowest: a tilde, the end, a caret, letters, digits. */
const RPM_RANKS = [/~/, /^$/, /\^/, /[a-z]/i, /\d/];

function rpmPart(left: string, right: string): number {
  const [a, b] = [left, right].map((text) => text.match(/\d+|[a-z]+|[~^]/gi) ?? []);
  const rank = (segment: string) => RPM_RANKS.findIndex((pattern) => pattern.test(segment));
  for (let index = 0; a?.[index] !== undefined || b?.[index] !== undefined; index++) {
    const [x, y] = [a?.[index] ?? "", b?.[index] ?? ""];
    const difference = order(rank(x), rank(y)) || (/\d/.test(x) ? compareDigits(x, y) : order(x, y));
    if (difference !== 0) return difference;
  }
  return 0;
}
