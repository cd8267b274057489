// The flags of Python's re module.

export const REGEX_FLAGS = {
  I: 2,
  IGNORECASE: 2,
  M: 8,
  MULTILINE: 8,
  S: 16,
  DOTALL: 16,
  U: 32,
  UNICODE: 32,
  X: 64,
  VERBOSE: 64,
  A: 256,
  ASCII: 256,
} as const;

export const KNOWN_FLAGS = Object.values(REGEX_FLAGS).reduce<number>((all, flag) => all | flag, 0);

/** The flags that letters such as the `im` of `(?im)` stand for. */
export const flagsOf = (letters: string): number =>
  Object.entries(REGEX_FLAGS).reduce(
    (all, [name, flag]) => (letters.includes(name.toLowerCase()) && name.length === 1 ? all | flag : all),
    0,
  );

/** JavaScript's `i` covers all of Unicode, so with `A` both cases of each letter are spelt out instead. */
export const foldsUnicode = (flags: number): boolean => (flags & (REGEX_FLAGS.I | REGEX_FLAGS.A)) === REGEX_FLAGS.I;

export const foldsAscii = (flags: number): boolean => (flags & REGEX_FLAGS.I) !== 0 && !foldsUnicode(flags);
