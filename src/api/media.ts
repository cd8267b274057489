// Reads a request's body as JSON, YAML or a form, and writes an answer as the client prefers.
import { typeArgument } from "../formats/arguments.ts";
import { dumpJson, parseJson } from "../formats/json.ts";
import { dumpYaml } from "../formats/yaml/dump.ts";
import { loadYaml } from "../formats/yaml/load.ts";
import { Failure } from "../value/failure.ts";
import type { Dict, Value } from "../value/value.ts";
import { HttpFailure } from "./route.ts";

const JSON_TYPE = "application/json";
const YAML_TYPE = "application/x-yaml";
const NAME = "the request's body";

/** As in Salt, `arg` and `kwarg` are typed as on a command line, and a repeated field is a list. */
function readForm(text: string): Dict {
  const fields = Map.groupBy(new URLSearchParams(text), ([name]) => name);
  return new Map(
    Array.from(fields, ([name, pairs]) => {
      const values = pairs.map(([, value]) => (name === "arg" || name === "kwarg" ? typeArgument(value) : value));
      return [name, values.length > 1 || name === "arg" ? values : (values[0] ?? null)];
    }),
  );
}

function readJsonOrText(text: string): Value {
  try {
    return parseJson(text, NAME);
  } catch (error) {
    if (error instanceof Failure) return text;
    throw error;
  }
}

const READERS = new Map<string, (text: string) => Value>([
  [JSON_TYPE, (text) => parseJson(text, NAME)],
  [YAML_TYPE, (text) => loadYaml(text, NAME)],
  ["application/yaml", (text) => loadYaml(text, NAME)],
  ["text/yaml", (text) => loadYaml(text, NAME)],
  ["application/x-www-form-urlencoded", readForm],
  ["text/plain", readJsonOrText],
]);

export function bodyText(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Failure("The request's body is not UTF-8.");
  }
}

/** An empty body is None. */
export function readBody({ headers }: Request, bytes: Uint8Array): Value {
  if (bytes.length === 0) return null;
  const read = READERS.get((headers.get("Content-Type") ?? "").replace(/;.*/, "").trim().toLowerCase());
  if (!read) throw new HttpFailure(406, `Content-Type must be one of ${[...READERS.keys()].join(", ")}.`);
  return read(bodyText(bytes));
}

/** Undefined if the client takes neither JSON nor YAML. */
export function answerType({ headers }: Request): string | undefined {
  const ranges = (headers.get("Accept") || "*/*").split(",").map((range) => ({
    type: range.replace(/;.*/, "").trim().toLowerCase(),
    weight: Number(/;\s*q=([\d.]+)/.exec(range)?.[1] ?? 1),
  }));
  const isWild = (type: string) => Number(type.includes("*"));
  for (const { type, weight } of ranges.sort((a, b) => b.weight - a.weight || isWild(a.type) - isWild(b.type))) {
    if (weight > 0 && [JSON_TYPE, "application/*", "*/*"].includes(type)) return JSON_TYPE;
    if (weight > 0 && type.endsWith("yaml") && READERS.has(type)) return YAML_TYPE;
  }
  return undefined;
}

export const jsonText = (value: Value): string => dumpJson(value, { alwaysValid: true });

export function answer(request: Request, value: Value, init: ResponseInit = {}): Response {
  const type = answerType(request) ?? JSON_TYPE;
  const response = new Response(type === JSON_TYPE ? jsonText(value) : dumpYaml(value, { flowStyle: false }), init);
  response.headers.set("Content-Type", type);
  return response;
}
