// The attributes and methods of Python's int and float.
import { Failure } from "../../../value/failure.ts";
import { floatText } from "../../../value/repr.ts";
import { Float, int, isFloat, numberOf, Tuple, type Value } from "../../../value/value.ts";
import { checkIntegerBits } from "../budget.ts";
import { asInteger, mismatch } from "../signature.ts";
import { boundMethod, type Methods, methodOf } from "./method.ts";
import { bitLength, isNegative, magnitude, ratioOf, truncate } from "./numbers.ts";

function inOrder(bytes: Uint8Array, order: string): Uint8Array {
  if (order !== "big" && order !== "little") mismatch("byteorder", "'big' or 'little'", order);
  return order === "big" ? bytes : bytes.reverse();
}

const onInteger = methodOf<bigint>();

const INTEGER_METHODS: Methods<bigint> = {
  as_integer_ratio: onInteger("", (self) => new Tuple([int(self), 1])),
  bit_count: onInteger("", (self) => magnitude(self).toString(2).replaceAll("0", "").length),
  bit_length: onInteger("", bitLength),
  conjugate: onInteger("", int),
  from_bytes: onInteger("bytes: list, byteorder: str = 'big', signed: bool = False", (_self, items, order, signed) => {
    checkIntegerBits(items.length * 8);
    const bytes = Uint8Array.from(items, (item) => asInteger(item, "each byte"));
    const unsigned = BigInt(`0x0${inOrder(bytes, order).toHex()}`);
    return int(signed ? BigInt.asIntN(bytes.length * 8, unsigned) : unsigned);
  }),
  to_bytes: onInteger(
    "length: int = 1, byteorder: str = 'big', signed: bool = False",
    (self, length, order, signed) => {
      const bits = length * 8;
      checkIntegerBits(bits);
      if (bits < 0 || (signed ? BigInt.asIntN(bits, self) : BigInt.asUintN(bits, self)) !== self) {
        throw new Failure(`The integer does not fit in ${length} ${signed ? "signed" : "unsigned"} byte(s).`);
      }
      const hex =
        length === 0
          ? ""
          : BigInt.asUintN(bits, self)
              .toString(16)
              .padStart(length * 2, "0");
      return inOrder(Uint8Array.fromHex(hex), order);
    },
  ),
};

function floatHex(value: number): string {
  if (!Number.isFinite(value)) return floatText(value);
  const sign = isNegative(value) ? "-" : "";
  if (value === 0) return `${sign}0x0.0p+0`;
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(Math.abs(value));
  const biased = bytes.readUInt16BE() >> 4;
  const exponent = Math.max(biased, 1) - 1023;
  return `${sign}0x${Math.min(biased, 1)}.${bytes.toString("hex").slice(3)}p${exponent < 0 ? "" : "+"}${exponent}`;
}

const onFloat = methodOf<number>();

const FLOAT_METHODS: Methods<number> = {
  as_integer_ratio: onFloat("", (self) => new Tuple(Number.isFinite(self) ? ratioOf(self).map(int) : [truncate(self)])),
  conjugate: onFloat("", (self) => new Float(self)),
  hex: onFloat("", floatHex),
  is_integer: onFloat("", Number.isInteger),
};

export function numberAttribute(owner: Value, name: string): Value | undefined {
  const number = numberOf(owner) ?? 0;
  if (isFloat(owner)) {
    if (name === "real" || name === "imag") return name === "real" ? owner : new Float(0);
    return boundMethod(FLOAT_METHODS, Number(number), name);
  }
  if (name === "real" || name === "numerator") return number;
  if (name === "imag" || name === "denominator") return name === "imag" ? 0 : 1;
  return boundMethod(INTEGER_METHODS, BigInt(number), name);
}
