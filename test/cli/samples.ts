// Generated returns and settings for the outputters' tests.
import { Style } from "../../src/cli/output/style.ts";
import { minionConfig } from "../../src/config/minion.ts";
import { type Dict, dict, Float, isDict, Tuple, type Value } from "../../src/value/value.ts";
import { randomText, randomValue, type seededRandom } from "../support/random.ts";

type Random = ReturnType<typeof seededRandom>;
export type Settings = Record<string, string | number | boolean | string[]>;

export const styleFor = (settings: Settings = {}, isShown = false): Style =>
  new Style(minionConfig(dict(settings)), settings.force_color === true, isShown);

const AWKWARD = [
  "\x1b[31m",
  "\x1b]0;title\x07",
  "\r",
  "\r\n",
  "\t",
  "\x0c",
  "\x85",
  "\x9b2J",
  "\x7f",
  "\x08",
  "$&",
  "%s",
];
const WORDS = ["the", "well-known", "option", "--", "x-y-z", "naïve", "no--yes", "/usr/lib/a-b".repeat(7), "", "12-34"];

const several = <T>(random: Random, most: number, make: (index: number) => T): T[] =>
  Array.from({ length: random.below(most + 1) }, (_, index) => make(index));

export const awkwardText = (random: Random): string =>
  several(random, 3, () => `${randomText(random)}${random.pick(AWKWARD)}.`).join("");

const sentence = (random: Random): string =>
  several(random, 30, () => random.pick(WORDS) + random.pick([" ", " ", " ", "  ", "\t", "\n"])).join("");

/** Salt drops bytes that are not UTF-8, where saltbox prints them. */
function withTextBytes(value: Value): Value {
  if (value instanceof Uint8Array) return value.map((byte) => byte % 128);
  if (value instanceof Tuple) return new Tuple(value.items.map(withTextBytes));
  if (isDict(value)) return new Map(Array.from(value, ([key, item]) => [key, withTextBytes(item)]));
  return Array.isArray(value) ? value.map(withTextBytes) : value;
}

export const anyValue = (random: Random, plain = false): Value =>
  random.pick([
    () => withTextBytes(randomValue(random, { plain })),
    () => withTextBytes(randomValue(random, { plain })),
    () => awkwardText(random),
    () => dict({ [`k${awkwardText(random)}`]: [awkwardText(random), sentence(random)] }),
  ])();

export const byHost = (random: Random, make: () => Value): Dict =>
  new Map([
    ["web1", make()],
    ...several(random, 2, (index): [Value, Value] => [`h${index}${awkwardText(random)}`, make()]),
  ]);

function changesOf(random: Random, depth: number): Value {
  if (depth > 0 && random.chance(0.1)) {
    return dict({ out: "highstate", ret: byHost(random, () => stateReturn(random, depth - 1)) });
  }
  return random.pick([dict(), dict(), dict({ diff: awkwardText(random), new: anyValue(random) }), "odd", null]);
}

function stateEntry(random: Random, index: number, depth: number): [Value, Value] {
  const id = `state ${index}${random.chance(0.2) ? awkwardText(random) : ""}`;
  const holdsRun = depth > 0 && random.chance(0.05);
  const name = holdsRun ? "state.sls" : random.pick([id, `/etc/${awkwardText(random)}`]);
  const sometimes = (value: Value) => (random.chance(0.15) ? value : undefined);
  const fields = dict({
    name,
    changes: holdsRun ? dict({ ret: stateReturn(random, depth - 1) }) : changesOf(random, depth),
    result: random.pick([true, true, false, null]),
    comment: random.pick([sentence(random), awkwardText(random), ["a", "list"]]),
    __run_num__: random.below(100),
    start_time: "12:34:56.789012",
    duration: random.pick([new Float(random.below(400_000) / 1000), new Float(0.0625), 3]),
    warnings: sometimes(several(random, 3, () => sentence(random))),
    data: sometimes(random.pick([anyValue(random, true), 7])),
    __parallel__: sometimes(true),
  });
  return [[random.pick(["file", "cmd"]), id, name, random.pick(["managed", "run"])].join("_|-"), fields];
}

/** What a state function may return: results, or the errors that stopped it. */
export function stateReturn(random: Random, depth = 2): Value {
  if (random.chance(0.1)) return random.pick([several(random, 3, () => awkwardText(random)), awkwardText(random), 3]);
  return new Map(several(random, depth === 2 ? 14 : 3, (index) => stateEntry(random, index, depth)));
}

/** The results of ids that have several names each. */
export const namesReturn = (random: Random): Value =>
  new Map(
    several(random, 8, (index): [Value, Value] => {
      const [id, name] = [random.pick(["a", "b"]), `name${index}`];
      const fields = dict({
        name,
        changes: random.pick([dict(), dict({ removed: name })]),
        result: random.pick([true, true, false]),
        comment: "Done",
        __id__: id,
        __sls__: "web",
        __run_num__: index,
        start_time: `12:34:5${index}.000001`,
        duration: new Float(random.below(9000) / 1000),
      });
      return [`file_|-${id}_|-${name}_|-absent`, fields];
    }),
  );

export const stateSettings = (random: Random): Settings => ({
  state_output: random.pick(["full", "terse", "mixed", "changes", "filter"]) + random.pick(["", "_id"]),
  state_verbose: random.chance(0.8),
  state_output_diff: random.chance(0.1),
  state_output_profile: random.chance(0.8),
  state_output_pct: random.chance(0.3),
  state_tabular: random.chance(0.3),
  state_output_exclude: random.pick([[], ["True"], "None,False"]),
  state_output_terse: random.pick([[], ["False"], "True,"]),
});
