import { describe, expect, test } from "bun:test";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { bytesOf, open } from "../../src/modules/file/edit/editable.ts";
import { type LineEdit, withLineEdited } from "../../src/modules/file/edit/line-edit.ts";
import { seededRandom } from "../support/random.ts";
import { expectConvergence, expectRefusal } from "./convergence.ts";
import { ScratchMinion, type StateResult } from "./scratch-minion.ts";

const read = (path: string) => readFileSync(path, "utf8");
const modeOf = (path: string) => lstatSync(path).mode & 0o7777;
const aDiff = { reported: { diff: expect.any(String) } };
const ODD_NAME = "work/-a; $(b)\nc";

describe("an edit keeps", () => {
  const latin1 = (text: string) => Buffer.from(text, "latin1");
  const forms: [string, (text: string) => Uint8Array][] = [
    ["CRLF", (text) => Buffer.from(text.replaceAll("\n", "\r\n"))],
    ["a byte order mark", (text) => Buffer.from(`\ufeff${text}`)],
    ["a missing final newline", (text) => Buffer.from(text.trimEnd())],
    ["bytes that are not UTF-8", (text) => latin1(text.replace("end", "caf\xe9 \xc3\xa9 \xed\xb2\x80"))],
    ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ];
  const edits: [string, object, string][] = [
    ["file.replace", { pattern: "^a=.*$", repl: "a=2" }, "a=2\n#b\n#c\nend\n"],
    ["file.line", { mode: "ensure", after: "^a", content: "new" }, "a=1\nnew\n#b\n#c\nend\n"],
    ["file.blockreplace", { marker_start: "#b", marker_end: "#c", content: "x" }, "a=1\n#b\nx\n#c\nend\n"],
    ["file.prepend", { text: "top" }, "top\na=1\n#b\n#c\nend\n"],
    ["file.comment", { regex: "^a=1$" }, "#a=1\n#b\n#c\nend\n"],
    ["file.uncomment", { regex: "^b$" }, "a=1\nb\n#c\nend\n"],
    ["file.keyvalue", { key: "a", value: 2 }, "a=2\n#b\n#c\nend\n"],
  ];

  test.each(forms)("%s", (_, encode) => {
    using minion = new ScratchMinion();
    for (const [state, args, expected] of edits) {
      const name = minion.write("work/f", encode("a=1\n#b\n#c\nend\n"));
      expect(minion.state(state, { name, ...args })).toMatchObject({ result: true });
      expect(readFileSync(name).toString("latin1")).toBe(Buffer.from(encode(expected)).toString("latin1"));
      expect(minion.state(state, { name, ...args })).toSatisfy((again) => Bun.deepEquals(again.changes, {}));
    }
  });

  test("any bytes that it does not touch", () => {
    using minion = new ScratchMinion();
    const random = seededRandom(7);
    const pieces = [
      "a",
      "\n",
      "\r\n",
      "\r",
      "\xc3\xa9",
      "\xc3",
      "\x80",
      "\xef\xbb\xbf",
      "\xf0\x9f\x92\x80",
      "\xed\xa0\x80",
    ];
    for (let round = 0; round < 300; round++) {
      const bytes = latin1(Array.from({ length: random.below(8) }, () => random.pick(pieces)).join(""));
      const file = open(minion.write("work/f", bytes));
      expect(Buffer.from(bytesOf(file, file.text))).toEqual(bytes);
    }
  });

  test("a link, and the mode of the file and of its backup", () => {
    using minion = new ScratchMinion();
    const [target, name] = [minion.write("work/secret", "a\n", 0o600), minion.path("work/link")];
    symlinkSync("secret", name);
    expectConvergence(minion, "file.replace", { name, pattern: "a", repl: "b" });
    expect([lstatSync(name).isSymbolicLink(), read(target), read(`${target}.bak`)]).toEqual([true, "b\n", "a\n"]);
    expect([modeOf(target), modeOf(`${target}.bak`)]).toEqual([0o600, 0o600]);
  });
});

describe("file.line", () => {
  const base = {
    content: "new",
    match: undefined,
    location: undefined,
    before: undefined,
    after: undefined,
    indent: true,
  };
  const rows: [Partial<LineEdit> & Pick<LineEdit, "mode">, string][] = [
    [{ mode: "insert", location: "start" }, "new\na\n  b\nc\n"],
    [{ mode: "insert", location: "end" }, "a\n  b\nc\nnew\n"],
    [{ mode: "insert", before: "b" }, "a\n  new\n  b\nc\n"],
    [{ mode: "ensure", before: "c" }, "a\n  b\n  new\nc\n"],
    [{ mode: "ensure", after: "b", indent: false }, "a\n  b\nnew\nc\n"],
    [{ mode: "ensure", after: "b", content: "x\ny\n" }, "a\n  b\n  x\ny\nc\n"],
    [{ mode: "ensure", after: "a", before: "c" }, "a\nnew\nc\n"],
    [{ mode: "replace", match: "b", content: "* b" }, "a\n  * b\nc\n"],
    [{ mode: "replace", content: "* no expression" }, "a\n  b\nc\n"],
    [{ mode: "delete", content: "^c" }, "a\n  b\n"],
  ];

  test.each(rows)("settles after %j", (edit, expected) => {
    expect(withLineEdited("a\n  b\nc\n", { ...base, ...edit })).toBe(expected);
    expect(withLineEdited(expected, { ...base, ...edit })).toBe(expected);
  });

  test("creates a file with its mode, and keeps a dated backup", () => {
    using minion = new ScratchMinion();
    const args = { name: minion.path("work/f"), mode: "insert", location: "end", create: true, backup: true };
    expectConvergence(minion, "file.line", { ...args, content: "a", file_mode: 600 });
    expect([read(args.name), modeOf(args.name)]).toEqual(["a\n", 0o600]);
    expect(expectConvergence(minion, "file.line", { ...args, content: "a", file_mode: 640 }).changes).toEqual({
      mode: "0640",
    });
    expectConvergence(minion, "file.line", { ...args, content: "b" });
    expect(readdirSync(minion.path("work")).sort()).toEqual(["f", expect.stringMatching(/^f\.\d{4}(-\d\d){5}$/)]);
  });
});

describe("these settle", () => {
  test("the states that edit text", () => {
    using minion = new ScratchMinion();
    const name = minion.write(ODD_NAME, "a=1\nb");
    expectConvergence(minion, "file.append", { name, text: ["c $(x)", "a=1"] });
    expectConvergence(minion, "file.append", { name, text: "d.*(", ignore_whitespace: false });
    expectConvergence(minion, "file.prepend", { name, text: "b", header: true });
    expectConvergence(minion, "file.comment", { name, regex: ".*=1" }, aDiff);
    expectConvergence(minion, "file.uncomment", { name, regex: "a=" }, aDiff);
    expectConvergence(minion, "file.keyvalue", {
      name,
      key_values: { a: 2, e: 3 },
      count: -1,
      append_if_not_found: true,
    });
    expectConvergence(minion, "file.blockreplace", {
      name,
      marker_start: "<",
      marker_end: ">",
      content: "f",
      insert_after_match: "^e",
    });
    expectConvergence(minion, "file.replace", {
      name,
      pattern: "^z",
      repl: "g",
      flags: ["I"],
      append_if_not_found: true,
    });
    expect(read(name)).toBe("b\na=2\nb\nc $(x)\nd.*(\ne=3\n<\nf\n>\ng\n");
  });

  test("file.serialize, which merges without showing a secret", () => {
    using minion = new ScratchMinion();
    const args = {
      name: minion.write("work/f", '\ufeff{"a": {"b": 1}}\r\n'),
      serializer: "json",
      merge_if_exists: true,
    };
    const { changes } = expectConvergence(minion, "file.serialize", {
      ...args,
      dataset: { a: { c: "key" } },
      show_changes: false,
    });
    expect(changes).toEqual({ diff: "<show_changes=False>" });
    expect(JSON.parse(read(args.name))).toEqual({ a: { b: 1, c: "key" } });
  });

  test("file.decode", () => {
    using minion = new ScratchMinion();
    const name = minion.write("work/f", "old");
    expectConvergence(minion, "file.decode", { name, encoded_data: "AP8=" });
    expect([...readFileSync(name)]).toEqual([0, 255]);
  });
});

test("what cannot be edited is refused, and left alone", () => {
  using minion = new ScratchMinion();
  const name = minion.write("work/f", "start\nsame\nsame\n");
  const replacement = { pattern: "a", repl: "b" };
  const rows: [string, object, string][] = [
    ["file.replace", { ...replacement, name: minion.path("work/none") }, "File not found"],
    ["file.replace", { ...replacement, name: minion.path("work") }, "is a directory"],
    ["file.replace", { ...replacement, name: minion.write("work/binary", "a\0") }, "binary"],
    ["file.replace", { ...replacement, backup: "/../elsewhere" }, "'backup' must be"],
    ["file.line", { mode: "ensure", content: "x", after: "same" }, "lines 2 and 3"],
    ["file.blockreplace", { marker_start: "start" }, `${name}:1: this block is never closed`],
    ["file.blockreplace", {}, "append_if_not_found"],
    ["file.comment", { regex: "other" }, "Pattern not found"],
    ["file.append", {}, "nothing to add"],
    ["file.append", { source: "salt://none" }, "salt://none"],
    ["file.append", { name: minion.path("work/no/f"), text: "a" }, "makedirs"],
    ["file.serialize", { dataset: { a: 1 }, serializer: "json", merge_if_exists: true }, `Cannot merge into ${name}`],
    ["file.serialize", { dataset_pillar: "none" }, "'none' has no value"],
    ["file.accumulated", { filename: name, text: "a" }, "require_in"],
  ];
  for (const [state, args, cause] of rows) expectRefusal(minion, state, { name, ...args }, cause);
});

test("each block gets its own accumulators, less those whose conditions fail, in a dry run too", () => {
  using minion = new ScratchMinion();
  const name = minion.write("work/f", "<a\na>\n<b\nb>\n");
  const gather = (id: string, block: string, more = "") =>
    `${id}: {file.accumulated: [filename: ${name}, text: ${id}, require_in: [file: ${block}], ${more}]}\n`;
  const block = (id: string) =>
    `${id}: {file.blockreplace: [name: ${name}, marker_start: <${id}, marker_end: ${id}>]}\n`;
  minion.write(
    "salt/main.sls",
    gather("one", "a") + gather("two", "b") + gather("three", "b", "onlyif: 'false'") + block("a") + block("b"),
  );
  const dry = Object.values(minion.call("state.apply", ["main"], { test: true }) as Record<string, StateResult>);
  expect(dry.at(-1)?.changes.diff).toContain("+two\n");
  minion.call("state.apply", ["main"]);
  expect(read(name)).toBe("<a\none\na>\n<b\ntwo\nb>\n");
});

describe.skipIf(!Bun.which("patch"))("file.patch (needs the program patch)", () => {
  const PATCH = "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n one\n-two\n+{{ word }}\n";
  const args = { source: "salt://fix.patch", template: "jinja", context: { word: "2" } };
  const patched = { reported: { retcode: 0, stdout: expect.stringContaining("patching file"), stderr: "" } };

  test("patches a file, or a folder", () => {
    using minion = new ScratchMinion();
    minion.write("salt/fix.patch", PATCH);
    const [name, inner] = [minion.write("work/-a; $(b)", "one\ntwo\n"), minion.write("work/tree/f", "one\ntwo\n")];
    expectConvergence(minion, "file.patch", { name, ...args }, patched);
    expectConvergence(minion, "file.patch", { name: minion.path("work/tree"), strip: 1, ...args }, patched);
    expect([read(name), read(inner)]).toEqual(["one\n2\n", "one\n2\n"]);
  });

  test("changes nothing if it does not fit, and can save the rejects", () => {
    using minion = new ScratchMinion();
    minion.write("salt/fix.patch", PATCH);
    const [name, reject_file] = [minion.write("work/f", "other\n"), minion.path("rejects")];
    expectRefusal(minion, "file.patch", { name, ...args, options: "-o x" }, "cannot be used");
    expect([minion.state("file.patch", { name, reject_file, ...args }, true).result, existsSync(reject_file)]).toEqual([
      false,
      false,
    ]);
    expectRefusal(minion, "file.patch", { name, reject_file, ...args }, "does not apply");
    expect(read(reject_file)).toContain("+2\n");
  });
});

test("the functions edit at once, or only report", () => {
  using minion = new ScratchMinion();
  const path = minion.path("work/f");
  expect(minion.call("file.write", [path, "a", 1])).toBe(`Wrote 2 lines to "${path}"`);
  minion.call("file.append", [path], { args: "k=v" });
  minion.call("file.prepend", [path, "top"]);
  expect(minion.call("file.replace", [path, "^a$", "b"], { dry_run: true })).toContain("-a\n+b\n");
  expect(minion.call("file.replace", [path, "^z", "b"], { search_only: true })).toBe(false);
  expect(minion.call("file.comment", [path, "k="])).toBe("--- \n+++ \n@@ -1 +1 @@\n-k=v\n+#k=v\n");
  expect(minion.call("file.line", [path], { mode: "delete", match: "none" })).toBe(false);
  expect(minion.call("file.sed", [path, "top", "a/b"])).toMatchObject({ retcode: 0 });
  expect(read(path)).toBe("a/b\na\n1\n#k=v\n");
  expect(minion.call("file.get_diff", [`${path}.bak`, path])).toStartWith(`--- ${path}.bak\n+++ ${path}\n`);
  mkdirSync(minion.path("work/folder"));
  expect(() => minion.call("file.write", [minion.path("work/folder"), "a"])).toThrow("is a directory");
});
