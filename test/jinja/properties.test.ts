import { expect, test } from "bun:test";
import { JinjaFailure } from "../../src/render/jinja/index.ts";
import { repr } from "../../src/value/repr.ts";
import { randomText, randomValue, seededRandom } from "../support/random.ts";
import { FILES, generator, VARIABLES } from "./generate.ts";
import { render } from "./support.ts";

const SEED = Number(process.env.SEED ?? 7);
const DEBRIS = [
  ..."{}%#()[]'\"\\|.,:=-+*~ \n\r\0é",
  "{{",
  "}}",
  "{%",
  "%}",
  "{% raw %}",
  " if ",
  " is ",
  "\ud83d",
  "1e",
  "0x",
];

function damaged(random, text) {
  const at = random.below(text.length + 1);
  const from = random.below(text.length);
  const inserted = random.pick(["", random.pick(DEBRIS), text.slice(from, from + random.below(20))]);
  return text.slice(0, at) + inserted + text.slice(at + random.pick([0, 1, 5, text.length]));
}

test("a damaged template renders, or fails at one of its lines with a stated cause", () => {
  const [random, generate] = [seededRandom(SEED), generator(SEED)];
  const crashes = [];
  for (let round = 0; round < 3000; round++) {
    const text = damaged(random, generate(random.pick(["expression", "template", "layout"])));
    const syntax = random.chance(0.2) ? { lineStatementPrefix: "%", lineCommentPrefix: "##", lstripBlocks: true } : {};
    try {
      render(text, { variables: VARIABLES, files: FILES, syntax });
    } catch (error) {
      const isPlaced = error instanceof JinjaFailure && error.place.line <= text.split(/\r\n?|\n/).length;
      if (!isPlaced || error.problem.startsWith("Internal error")) crashes.push({ text, message: error.message });
    }
  }
  expect(crashes).toEqual([]);
}, 30_000);

test("a value printed as a literal reads back as itself", () => {
  const random = seededRandom(SEED);
  for (let round = 0; round < 500; round++) {
    const literal = repr([randomValue(random, { plain: true })]);
    expect(render(`{{ ${literal} }}`)).toBe(literal);
  }
});

test("raw keeps any text, and a comment drops it", () => {
  const random = seededRandom(SEED);
  for (let round = 0; round < 300; round++) {
    const text = `${randomText(random)}{{ {% ${randomText(random)}.`;
    expect(render(`{% raw %}${text}{% endraw %}{# ${text} #}`)).toBe(text);
  }
});
