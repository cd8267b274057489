// JSON as Python's json module reads and writes it: 1.0 stays a float, ints have any size, and keys keep their order.
export { dumpJson, type JsonOptions } from "./json/dump.ts";
export { JsonFailure, parseJson } from "./json/parse.ts";
