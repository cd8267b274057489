// Filters for hashes, base64 and random strings.
import {
  type Data,
  decodeBase64,
  encodeBase64,
  hexDigest,
  hmac as hmacOf,
  isSameSignature,
  textIfValid,
} from "../../../formats/digest.ts";
import { Failure } from "../../../value/failure.ts";
import { Random } from "../../../value/random.ts";
import { typeName, type Value } from "../../../value/value.ts";
import { checkTextLength, define, Undefined } from "../../jinja/index.ts";

/** Not from node:crypto, whose loading would slow every template that uses a filter of this file. */
const randomBytes = (count: number): Buffer => crypto.getRandomValues(Buffer.alloc(count));

function dataOf(value: Value): Data {
  if (typeof value === "string" || value instanceof Uint8Array) return value;
  if (value instanceof Undefined) value.fail();
  throw new Failure(`Text or bytes are needed, and this is of type ${typeName(value)}. Put '| string' before it.`);
}

const digest = (algorithm: string) => define("instr", (value) => hexDigest(dataOf(value), algorithm));

export const md5 = digest("md5");
export const sha1 = digest("sha1");
export const sha256 = digest("sha256");
export const sha512 = digest("sha512");

export const base64_encode = define("instr", (value) => encodeBase64(dataOf(value)));
export const base64_decode = define("instr", (value) => textIfValid(decodeBase64(dataOf(value))));

export const hmac = define("string, shared_secret, challenge_hmac", (text, key, signature) =>
  isSameSignature(hmacOf(dataOf(text), dataOf(key), "base64"), dataOf(signature)),
);

export const hmac_compute = define("string, shared_secret", (text, key) => hmacOf(dataOf(text), dataOf(key), "hex"));

/** Salt's namespace, so that the same text gives the same UUID. */
const UUID_NAMESPACE = "91633ebf-1c86-5e33-935a-28061f4b480e";

export const uuid = define("val", (value) => Bun.randomUUIDv5(dataOf(value), UUID_NAMESPACE));

export const random_hash = define("size: int = 9999999999, hash_type: str = None", (size, algorithm) =>
  hexDigest(String(new Random().below(size + 1)), algorithm || "md5"),
);

export { random_hash as rand_str };

export const random_str = define("size: int = 32", (size) => {
  checkTextLength(size);
  return encodeBase64(randomBytes(Math.max(0, size))).slice(0, size);
});

export const gen_mac = define(
  "prefix: text = 'AC:DE:48'",
  (prefix) => prefix + randomBytes(3).toString("hex").toUpperCase().replace(/../g, ":$&"),
);
