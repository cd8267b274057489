// Sends itself COUNT messages of SIZE bytes, and prints by how much its peak of memory grew.
import { native, openRecorded, residentBytes, statusField } from "../support.ts";
import { openSocket, ZMQ } from "../zmq-support.ts";

const [kind, size, count] = [process.argv[2], Number(process.argv[3]), Number(process.argv[4])];
const body = new Uint8Array(size).fill(1);
const before = residentBytes();

async function overFramedSocket() {
  const [near, far] = native.socketPair();
  let left = count;
  const sendNext = () => (left-- > 0 ? sender.write([body]) : sender.close());
  const sender = openRecorded(near);
  const receiver = openRecorded(far, { frameBytesMax: size }, { onFrame: sendNext });
  sendNext();
  await receiver.closed;
}

async function overZmq() {
  using receiver = openSocket(ZMQ.DEALER);
  using sender = openSocket(ZMQ.DEALER);
  sender.connect(await receiver.listen());
  for (let index = 0; index < count; index++) {
    sender.send([[body]]);
    await receiver.next();
  }
}

await (kind === "zmq" ? overZmq() : overFramedSocket());
console.log(Number(statusField("VmHWM")) * 1024 - before);
