// A runner that fails on request.
import { arg } from "../value/arg.ts";
import { Failure } from "../value/failure.ts";
import { defineRunner } from "./declare.ts";

export const error = defineRunner({
  doc: "Fail with this name and message. With no name, return an empty mapping.",
  example: "Halted 'The build is red.'",
  args: { name: arg.string("The kind of error.").optional(), message: arg.string("Its text.").default("") },
  async run({ name, message }) {
    if (name === undefined) return new Map();
    throw new Failure(message === "" ? name : `${name}: ${message}`);
  },
});
