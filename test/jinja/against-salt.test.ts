import { beforeAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { JinjaFailure } from "../../src/render/jinja/index.ts";
import { FILES, generator, VARIABLES } from "./generate.ts";
import { render, renderWithSalt } from "./support.ts";

const SETTING = { variables: VARIABLES, files: FILES };
const LENIENT = { opts: { allow_undefined: true }, environment: { allowUndefined: true } };
const TRIMMING = {
  opts: { jinja_env: { trim_blocks: true, lstrip_blocks: true } },
  environment: { syntax: { trimBlocks: true, lstripBlocks: true } },
};
const LINES = {
  opts: { jinja_env: { line_statement_prefix: "%", line_comment_prefix: "##", newline_sequence: "\r\n" } },
  environment: { syntax: { lineStatementPrefix: "%", lineCommentPrefix: "##", newlineSequence: "\r\n" } },
};

const generate = generator(Number(process.env.SEED ?? 1));
const generated = (rule, count, ...variants) =>
  Array.from({ length: count }, (_, index) => ({ text: generate(rule), ...variants[index % variants.length] }));

const corners = readFileSync(join(import.meta.dir, "corners.txt"), "utf8")
  .trimEnd()
  .split("\n");

const GROUPS = {
  "corner cases": corners.flatMap((text) => [{ text }, ...(text.includes("nope") ? [{ text, ...LENIENT }] : [])]),
  "generated expressions": generated("expression", 1700, {}, {}, {}, {}, LENIENT),
  "generated templates": generated("template", 400, {}, {}, TRIMMING, LENIENT),
  "generated whitespace and line statements": generated("layout", 300, {}, TRIMMING, LINES),
};

/** The text, with the final newline that Salt puts back, or undefined for a failure. */
function ours({ text, environment }) {
  try {
    return render(text, { ...SETTING, ...environment }) + (text.endsWith("\n") ? "\n" : "");
  } catch (error) {
    if (error instanceof JinjaFailure && !error.problem.startsWith("Internal error")) return undefined;
    throw error;
  }
}

const { SALT_BIN } = process.env;

describe.skipIf(!SALT_BIN)(SALT_BIN ? "as Salt renders" : "as Salt renders (set SALT_BIN to run these)", () => {
  const answers = new Map();

  beforeAll(() => {
    const cases = Object.values(GROUPS).flat();
    for (const [index, answer] of renderWithSalt(cases, SETTING).entries()) answers.set(cases[index], answer);
  }, 120_000);

  test.each(Object.entries(GROUPS))(
    "%s give the same text, or fail in both",
    (_name, cases) => {
      const results = cases.map((item) => ({ ...item, ours: ours(item), salt: answers.get(item) }));
      expect(results.filter((result) => result.ours !== result.salt.text)).toEqual([]);
      expect(results.filter((result) => result.salt.error === undefined).length).toBeGreaterThan(cases.length / 3);
    },
    60_000,
  );
});
