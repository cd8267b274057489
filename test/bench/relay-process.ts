// The process that native.bench.ts measures. It serves a socket, and sends each return back as a master passes it on.
import { Decoder, Encoder } from "@msgpack/msgpack";
import { addon } from "../../src/host/native/load.ts";
import { bodyFault, decodedField, encodedField } from "../../src/wire/checked.ts";
import { pack, unpack } from "../../src/wire/frame.ts";
import { LOCAL_LIMITS } from "../../src/wire/local-server.ts";
import { plainSocket } from "./plain-socket.ts";

const [path, sockets, handling] = process.argv.slice(2);
const [decoder, encoder] = [new Decoder(), new Encoder()];

/** Each gives the parts of the frame to send. Those that look into the body say which number a state has in it. */
const HANDLERS = {
  none: (frame) => [frame],
  check(frame) {
    const { message, body } = unpack(frame);
    if (bodyFault(body)) throw new Error(bodyFault(body));
    return pack({ number: decodedField(encodedField(body, message.tag).bytes, "__run_num__") }, body);
  },
  decode(frame) {
    const { message, body } = unpack(frame);
    const states = decoder.decode(body);
    return pack({ number: states[message.tag].__run_num__ }, encoder.encode(states));
  },
};
const handle = HANDLERS[handling];

const SERVERS = {
  native() {
    const listener = addon().listenUnix(path);
    addon().watchReadable(listener, () => {
      const connection = addon().openFramed(addon().acceptUnix(listener), LOCAL_LIMITS, {
        onFrame: (frame) => connection.write(handle(frame)),
        onDrain() {},
        onClose: () => process.exit(0),
      });
    });
  },
  plain() {
    const { handlers, write } = plainSocket((frame) => write(handle(frame)));
    Bun.listen({ unix: path, socket: handlers });
  },
};
SERVERS[sockets]();

/** Of all its threads, the collector's among them. */
function sendProcessorMs() {
  const { user, system } = process.cpuUsage();
  process.send((user + system) / 1000);
}
process.on("message", sendProcessorMs);
process.on("disconnect", () => process.exit(0));
sendProcessorMs();
