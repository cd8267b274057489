// Whatever a minion returns becomes text of a bounded size.
import { expect, test } from "bun:test";
import { resultsIn, shownStates } from "../../src/api/dashboard/states.ts";
import { valueText } from "../../src/api/dashboard/texts.ts";
import { limits } from "../../src/config/limits.ts";
import { decode, encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { randomValue, seededRandom } from "../support/random.ts";

test("any value, in any field of a result, is shown", () => {
  const random = seededRandom(8);
  const any = () => decode(encode(randomValue(random)));
  const fields = ["result", "comment", "changes", "warnings", "duration", "start_time", "__run_num__", "__sls__"];
  for (let round = 0; round < 500; round++) {
    const value = any();
    const [whole, start] = [valueText(value), valueText(value, 20)];
    expect(whole.isCut).toBe(false);
    expect(start.text.length).toBeLessThanOrEqual(20);
    expect(start.isCut || start.text === whole.text).toBe(true);
    const results = resultsIn(dict({ "a_|-b_|-c_|-d": new Map(fields.map((field) => [field, any()])) }), false);
    expect(shownStates(results).results).toMatchObject([
      { id: "b", fun: "a.d", comment: { text: expect.any(String) } },
    ]);
  }
});

test("of too many states, the failures are kept whole, and all stay in run order", () => {
  const count = limits.shownStatesMax + 10;
  const state = (n) => dict({ result: n !== count - 1, comment: "x".repeat(1000), changes: dict(), __run_num__: n });
  const given = new Map(Array.from({ length: count }, (_, n) => [`test_|-${n}_|-${n}_|-nop`, state(n)]).reverse());
  const { results, resultsLeftOut } = shownStates(given);
  expect(resultsLeftOut).toBe(10);
  expect(results.slice(0, 3).map(({ id }) => id)).toEqual(["0", "1", "2"]);
  expect(results.at(-1)).toMatchObject({ result: "failed", comment: { isCut: false } });
  expect(results.at(-2).comment.isCut).toBe(true);
});
