// Holds a connection that has been used, and prints the id of the thread that waits on it. It ends when stdin does.
import { readdirSync } from "node:fs";
import { MB, native, openRecorded, until } from "../support.ts";

const threadsBefore = new Set(readdirSync("/proc/self/task"));
const [near, far] = native.socketPair();
const sender = openRecorded(near, { writeMsMax: 400 });
const thread = readdirSync("/proc/self/task").findLast((id) => !threadsBefore.has(id));
const receiver = openRecorded(far, { readMsMax: 400 });
sender.write([new Uint8Array(MB)]);
await until(() => receiver.seen.frames.length > 0);

const watch = native.watchReadable(0, () => {
  watch.stop();
  sender.close();
});
console.log(thread);
receiver.closed.then(console.log);
