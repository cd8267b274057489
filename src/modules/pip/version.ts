// Python's version numbers and specifiers (PEP 440).

const VERSION =
  /^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+([a-z\d]+(?:[-_.][a-z\d]+)*))?$/;

interface Version {
  /** The epoch, then the release's numbers. */
  readonly release: readonly number[];
  /** Orders the versions of one release: development, alpha, beta, candidate, final, post. */
  readonly stage: readonly number[];
  readonly isPre: boolean;
  readonly isPost: boolean;
  readonly local: string | undefined;
}

const PHASE = { development: 0, alpha: 1, beta: 2, candidate: 3, final: 4 };

function parse(text: string): Version | undefined {
  const match = VERSION.exec(text.toLowerCase());
  if (!match) return undefined;
  const [, epoch = "0", release = "", pre, preNumber = "", barePost, namedPost, dev, local] = match;
  const post = barePost ?? namedPost;
  const unmarked = dev !== undefined && post === undefined ? PHASE.development : PHASE.final;
  const marked = pre?.startsWith("a") ? PHASE.alpha : pre?.startsWith("b") ? PHASE.beta : PHASE.candidate;
  return {
    release: [epoch, ...release.split(".")].map(Number),
    stage: [pre ? marked : unmarked, Number(preNumber), Number(post ?? -1), Number(dev ?? Number.MAX_SAFE_INTEGER)],
    isPre: pre !== undefined || dev !== undefined,
    isPost: post !== undefined,
    local: local?.replace(/[-_]/g, "."),
  };
}

function compareNumbers(a: readonly number[], b: readonly number[]): number {
  const gaps = Array.from({ length: Math.max(a.length, b.length) }, (_, index) => (a[index] ?? 0) - (b[index] ?? 0));
  return gaps.find((gap) => gap !== 0) ?? 0;
}

const compare = (a: Version, b: Version): number =>
  compareNumbers(a.release, b.release) || compareNumbers(a.stage, b.stage);

const startsWith = ({ release }: Version, prefix: readonly number[]): boolean =>
  prefix.every((number, index) => number === (release[index] ?? 0));

/** Whether a version meets one specifier, such as `>=1.2` or `==2.*`. */
export function meets(text: string, specifier: string): boolean {
  const [, operator, wanted = "", wildcard] = /^(===|[=!~]=|[<>]=?)\s*(.*?)(\.\*)?$/.exec(specifier) ?? [];
  if (operator === "===") return text.toLowerCase() === wanted.toLowerCase();
  const [version, bound] = [parse(text), parse(wanted)];
  if (!version || !bound) return false;
  const order = compare(version, bound);
  const isSameRelease = compareNumbers(version.release, bound.release) === 0;
  const isEqual = wildcard
    ? startsWith(version, bound.release)
    : order === 0 && (bound.local === undefined || bound.local === version.local);
  switch (operator) {
    case "==":
      return isEqual;
    case "!=":
      return !isEqual;
    case "~=":
      return order >= 0 && startsWith(version, bound.release.slice(0, -1));
    case "<=":
      return order <= 0;
    case ">=":
      return order >= 0;
    case "<":
      return order < 0 && !(isSameRelease && version.isPre && !bound.isPre);
    default:
      return order > 0 && !(isSameRelease && version.isPost && !bound.isPost);
  }
}
