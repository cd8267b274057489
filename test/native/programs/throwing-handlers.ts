// Throws from each kind of handler. With `catch`, it prints each uncaught exception and carries on.
import { writeSync } from "node:fs";
import { native, openRecorded } from "../support.ts";

if (process.argv[2] === "catch") process.on("uncaughtException", (error) => console.log(String(error)));

const [near, far] = native.socketPair();
const sender = openRecorded(near);
openRecorded(
  far,
  {},
  {
    onFrame(frame) {
      throw new Error(`frame ${frame[0]}`);
    },
    onClose() {
      const [readEnd, writeEnd] = native.pipe();
      writeSync(writeEnd, "x");
      const watch = native.watchReadable(readEnd, () => {
        watch.stop();
        throw new Error("watch");
      });
      throw "close";
    },
  },
);
sender.write([Uint8Array.of(1)]);
sender.write([Uint8Array.of(2)]);
sender.close();
