// The `cp` functions, on what the recorded cases do not reach: the web, links, and files that come in pieces.
import { expect, test } from "bun:test";
import { existsSync, lstatSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { callFunction } from "../../src/declare/function.ts";
import { hashBytes } from "../../src/files/hash.ts";
import { dict, type Value } from "../../src/value/value.ts";
import { runSaltbox, Scratch } from "../support/binary.ts";
import { localContext } from "./minion.ts";

/** Calls a function as a new job would. */
function call(scratch: Scratch, name: string, keywords: Record<string, Value | undefined>): Value {
  return callFunction(localContext(scratch), name, [], dict(keywords));
}

test("get_file writes through a link and keeps the mode of the file that it replaces", () => {
  using scratch = new Scratch({ "salt/a": "new", real: "old" });
  symlinkSync("real", scratch.path("link"));
  const { mode } = statSync(scratch.path("real"));
  call(scratch, "cp.get_file", { path: "salt://a", dest: scratch.path("link") });
  expect([readFileSync(scratch.path("real"), "utf8"), statSync(scratch.path("real")).mode]).toEqual(["new", mode]);
  expect(lstatSync(scratch.path("link")).isSymbolicLink()).toBe(true);
});

test("the cache follows a file that becomes a folder and back, and no address leads out of it", () => {
  using scratch = new Scratch({ marker: "" });
  for (const path of ["a", "a/b/c", "a"]) {
    rmSync(scratch.path("salt"), { recursive: true, force: true });
    scratch.write(`salt/${path}`, path);
    expect(readFileSync(String(call(scratch, "cp.cache_file", { path: `salt://${path}` })), "utf8")).toBe(path);
  }
  expect(call(scratch, "cp.cache_file", { path: "salt://../marker" })).toBe(false);
  expect(call(scratch, "cp.get_dir", { path: "salt://..", dest: scratch.path("out") })).toEqual([]);
  expect(() => call(scratch, "cp.is_cached", { path: "salt://marker?saltenv=../.." })).toThrow("leads out");
});

test("a file in pieces lands whole with its last piece, or not at all", () => {
  using scratch = new Scratch({ file: "old" });
  const send = (transfer: string, offset: number, text: string, whole?: string) =>
    call(scratch, "cp.recv_piece", {
      dest: scratch.root,
      name: "file",
      transfer,
      offset,
      piece: Bun.gzipSync(text),
      compressed: true,
      hash: whole && hashBytes(Buffer.from(whole)),
      mode: 0o640,
    });
  const content = () => readFileSync(scratch.path("file"), "utf8");
  const id = crypto.randomUUID();
  expect([send(id, 0, "ab"), content()]).toEqual([true, "old"]);
  expect(() => send(id, 4, "ef", "abcdef")).toThrow("is missing");
  expect(() => send(id, 0, "ab", "xy")).toThrow("arrived damaged");
  expect(() => send("../../file", 0, "ab")).toThrow("must be a UUID");
  expect([content(), send(id, 0, "ab")]).toEqual(["old", true]);
  expect(send(id, 2, "cd", "abcd")).toEqual(new Map([[scratch.path("file"), true]]));
  expect([content(), statSync(scratch.path("file")).mode & 0o777]).toEqual(["abcd", 0o640]);
  expect(readdirSync(scratch.path("cache/incoming"))).toEqual([]);
});

test("get_url saves a download, reuses it by hash, and keeps nothing of a wrong one", async () => {
  using scratch = new Scratch();
  let requests = 0;
  await using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response(`reply ${++requests}`) });
  const get = (...words: string[]) =>
    runSaltbox([
      "call",
      "--local",
      "--root-dir",
      scratch.root,
      "--out=json",
      "cp.get_url",
      `${server.url}d/a.txt?token=1`,
      ...words,
    ]);
  const hashOf = (text: string) => `source_hash=sha256=${hashBytes(Buffer.from(text))}`;
  expect(JSON.parse((await get(`${scratch.root}/`)).stdout).local).toBe(scratch.path("a.txt"));
  expect(JSON.parse((await get("None", hashOf("reply 1"))).stdout).local).toBe("reply 1");
  const wrong = await get(scratch.path("b.txt"), hashOf("other"));
  expect([wrong.status, wrong.stderr.includes("token"), existsSync(scratch.path("b.txt"))]).toEqual([1, false, false]);
  expect([requests, readFileSync(scratch.path("a.txt"), "utf8")]).toEqual([2, "reply 1"]);
});
