// Writes a value in a named format, and reads one back.
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dataArg } from "../hashutil/data.ts";
import { serializerNamed } from "./serializers.ts";

const serializer = arg.string("The format: yaml, json, keyvalue, configparser or python.");
const options = arg.extra("Options of that format, such as `indent`.");

export const serialize = defineFunction({
  doc: "Write a value as text.",
  example: "json '{a: 1}' indent=2",
  args: { serializer, obj: arg.value("The value."), options },
  run: (args) => serializerNamed(args.serializer).write(args.obj, args.options),
});

export const deserialize = defineFunction({
  doc: "Read a value from text.",
  example: "keyvalue stream_or_string='a=1'",
  args: { serializer, stream_or_string: dataArg("The text."), options },
  run(args) {
    const { read } = serializerNamed(args.serializer);
    if (!read) throw new Failure(`The serializer '${args.serializer}' only writes.`);
    return read(Buffer.from(args.stream_or_string).toString(), args.options);
  },
});
