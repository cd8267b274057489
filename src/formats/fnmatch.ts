// Shell-style patterns, as Python's fnmatch reads them: `*`, `?`, `[abc]`, `[!a-z]`. A slash is nothing special.

const ANY_RUN = Symbol("*");

/** A star, or a test of one code point. */
type Step = typeof ANY_RUN | ((code: number) => boolean);

// A `]` right after the opening is a member, and a `[` that never closes is itself.
const TOKEN = /\[(?=(!?))\1(.[^\]]*)\]|./gsu;

export const hasWildcard = (pattern: string): boolean => /[*?[]/.test(pattern);

export const fnmatch = (text: string, pattern: string): boolean => compileFnmatch(pattern)(text);

export function compileFnmatch(pattern: string): (text: string) => boolean {
  if (!hasWildcard(pattern)) return (text) => text === pattern;
  // No set reaches past the last `]`, which spares each unclosed `[` a search to the end.
  const setsEnd = pattern.lastIndexOf("]") + 1;
  const tokens = [...pattern.slice(0, setsEnd).matchAll(TOKEN), ...pattern.slice(setsEnd).matchAll(/./gsu)];
  const steps = tokens.map(([token, negation, members]): Step => {
    if (members !== undefined) return setStep(members, negation === "!");
    if (token === "*") return ANY_RUN;
    const wanted = codeOf(token);
    return token === "?" ? () => true : (code) => code === wanted;
  });
  return (text) => matches(steps, text);
}

const codeOf = (character: string): number => character.codePointAt(0) ?? 0;

function setStep(members: string, negated: boolean): Step {
  const ranges = Array.from(members.matchAll(/(.)(?:-(.))?/gsu), ([, low = "", high = low]) => ({
    low: codeOf(low),
    high: codeOf(high),
  }));
  return (code) => ranges.some(({ low, high }) => low <= code && code <= high) !== negated;
}

/** Only the latest star is ever retried, so the cost is at most the text's length times the pattern's. */
function matches(steps: readonly Step[], text: string): boolean {
  const after = (at: number) => at + ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);
  let next = 0;
  let afterStar = -1;
  let starEnd = 0;
  for (let at = 0; at < text.length; ) {
    const step = steps[next];
    if (step === ANY_RUN) {
      afterStar = ++next;
      if (afterStar === steps.length) return true;
      starEnd = at;
    } else if (step?.(text.codePointAt(at) ?? 0)) {
      next++;
      at = after(at);
    } else if (afterStar < 0) {
      return false;
    } else {
      next = afterStar;
      starEnd = after(starEnd);
      at = starEnd;
    }
  }
  while (steps[next] === ANY_RUN) next++;
  return next === steps.length;
}
