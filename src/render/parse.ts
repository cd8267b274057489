// The renderers that turn text into data.
import { loadOrderedYaml, YamlFailure, YamlLines } from "../formats/yaml/load.ts";
import { type Failure, placeText } from "../value/failure.ts";
import { isTruthy, type Value } from "../value/value.ts";
import { alteredStrings } from "./altered.ts";
import { type RenderedData, type TracedText, unplaced } from "./traced.ts";

export function readYaml(input: TracedText): RenderedData {
  const lines = new YamlLines();
  const value = loadTraced(input, lines);
  return {
    value: isTruthy(value) ? value : new Map(),
    placeOf(container, key) {
      const line = lines.lineOf(container, key);
      return line === undefined ? undefined : input.placeOf(line);
    },
    warnings: alteredStrings(input),
  };
}

function loadTraced(input: TracedText, lines: YamlLines): Value {
  try {
    return loadOrderedYaml(input.text, input.path, lines);
  } catch (error) {
    throw error instanceof YamlFailure ? retrace(error, input) : error;
  }
}

function retrace({ problem, line, earlierLine }: YamlFailure, input: TracedText): Failure {
  const notes = [problem];
  if (earlierLine !== undefined) {
    const first = placeText(input.placeOf(earlierLine));
    const isSameLine = first === placeText(input.placeOf(line)) && earlierLine !== line;
    notes.push(isSameLine ? "This line is printed more than once." : `The first is at ${first}.`);
  }
  const spill = input
    .printedStrings()
    .find(({ text, line: start }) => line !== undefined && start < line && line < start + text.split("\n").length);
  if (spill)
    notes.push(`The value printed at ${placeText(spill.place)} has several lines: try '| json' or '| indent'.`);
  return input.failure(notes.join(" "), line);
}

export function readJson(input: TracedText): RenderedData {
  const { parseJson, JsonFailure }: typeof import("../formats/json/parse.ts") = require("../formats/json/parse.ts");
  const text = input.text.replace(/^#!.*/, "");
  try {
    return unplaced(/\S/.test(text) ? parseJson(text, input.path) : new Map());
  } catch (error) {
    throw error instanceof JsonFailure ? input.failure(error.problem, error.line) : error;
  }
}
