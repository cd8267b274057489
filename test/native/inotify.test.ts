// The addon's inotify calls.
import { expect, test } from "bun:test";
import { closeSync, readFileSync, readSync } from "node:fs";
import { IN } from "../../src/host/inotify.ts";
import { Scratch } from "../support/binary.ts";
import { native } from "./support.ts";

test("a watch delivers the kernel's records, and its descriptor neither blocks nor is inherited", () => {
  using scratch = new Scratch();
  const fd = native.openInotify();
  const record = Buffer.alloc(256);
  const flags = Number.parseInt(/flags:\s+(\d+)/.exec(readFileSync(`/proc/self/fdinfo/${fd}`, "utf8"))[1], 8);
  expect(flags & 0o2000000).not.toBe(0);
  expect(() => readSync(fd, record)).toThrow(expect.objectContaining({ code: "EAGAIN" }));

  const watch = native.addInotifyWatch(fd, scratch.root, IN.CREATE);
  expect(native.addInotifyWatch(fd, `${scratch.root}/.`, IN.CREATE)).toBe(watch);
  scratch.write("new", "");
  readSync(fd, record);
  expect([record.readInt32LE(0), record.readInt32LE(4), record.toString("utf8", 16, 20)]).toEqual([
    watch,
    IN.CREATE,
    "new\0",
  ]);

  native.removeInotifyWatch(fd, watch);
  native.removeInotifyWatch(fd, watch);
  scratch.write("unseen", "");
  expect([readSync(fd, record), record.readInt32LE(4)]).toEqual([16, IN.IGNORED]);
  closeSync(fd);
});

test("bad arguments are refused", () => {
  using scratch = new Scratch();
  const fd = native.openInotify();
  const refusal = (code) => expect.objectContaining({ code });
  expect(() => native.addInotifyWatch(fd, scratch.path("none"), IN.MODIFY)).toThrow(refusal("ENOENT"));
  expect(() => native.addInotifyWatch(fd, `${scratch.root}\0x`, IN.MODIFY)).toThrow(refusal("EINVAL"));
  expect(() => native.addInotifyWatch(fd, scratch.root, 0)).toThrow("mask");
  expect(() => native.removeInotifyWatch(fd, -1)).toThrow("watch");
  closeSync(fd);
});
