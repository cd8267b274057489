// The argument that hashes and encoders take.
import { arg } from "../../value/arg.ts";

/** A word such as `1234` is typed as a number on the command line, and is hashed as its text. */
export const dataArg = (doc: string) =>
  arg.custom(doc, "text or bytes", (value) =>
    value instanceof Uint8Array ? value : arg.string(doc).parts.convert(value),
  );
