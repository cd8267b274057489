// The gpg renderer, with a throwaway keyring.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { failureOf, Tree } from "./tree.ts";

const hasGpg = Bun.which("gpg") !== null;
if (!hasGpg) console.warn("Skipping the gpg renderer's tests: gpg is not installed.");

describe.skipIf(!hasGpg)("the gpg renderer", () => {
  let tree: Tree;
  let secret: string;

  function gpg(words: string[], input: string | Uint8Array = ""): string {
    const argv = ["gpg", "--homedir", tree.path("gpgkeys"), "--batch", ...words];
    const { exitCode, stdout, stderr } = Bun.spawnSync(argv, { stdin: Buffer.from(input) });
    if (exitCode !== 0) throw new Error(stderr.toString());
    return stdout.toString();
  }
  const encrypt = (plain: string | Uint8Array) => gpg(["--armor", "--encrypt", "--recipient", "saltbox"], plain);
  const block = (message: string) => `|\n${message.replace(/^(?=.)/gm, "  ")}`;

  beforeAll(() => {
    tree = new Tree({}, "store: {driver: yaml, gpg: true, files: [@ROOT@/store.yaml]}");
    mkdirSync(tree.path("gpgkeys"), { mode: 0o700 });
    gpg(["--passphrase", "", "--quick-generate-key", "saltbox", "future-default"]);
    secret = encrypt("hunter2\n");
  });

  afterAll(() => {
    Bun.spawnSync(["gpgconf", "--homedir", tree.path("gpgkeys"), "--kill", "gpg-agent"]);
    tree[Symbol.dispose]();
  });

  test("after yaml, it decrypts messages at any depth, inside text and on one line", () => {
    const text = `#!jinja|yaml|gpg\na: ${block(secret)}b: [{c: 'x ${secret.replaceAll("\n", "\\n").slice(0, -2)}'}, {{ 1 }}]`;
    expect(tree.data(text)).toBe("{'a': 'hunter2', 'b': [{'c': 'x hunter2'}, 1]}");
  });

  test("a binary secret becomes bytes", () => {
    expect(tree.data(`#!yaml|gpg\na: ${block(encrypt(new Uint8Array([0xff, 1])))}`)).toBe("{'a': b'\\xff\\x01'}");
  });

  test("before yaml, it decrypts a whole file, whose text no error then shows", () => {
    expect(tree.data(`#!gpg|yaml\n${encrypt("a: [1]\n")}`)).toBe("{'a': [1]}");
    for (const pipeline of ["gpg|yaml", "gpg|jinja|yaml"]) {
      const message = failureOf(() => tree.sls(`#!${pipeline}\n${encrypt("a: hunter2: {{ x }}\n")}`));
      expect(message).toStartWith("app/web.sls: ");
      expect(message).not.toContain("hunter2");
    }
  });

  test("a damaged message is an error at its line", () => {
    const damaged = secret.replace(/\n\n.{8}/, "\n\nAAAAAAAA");
    expect(() => tree.sls(`#!yaml|gpg\na: 1\nb: ${block(damaged)}`)).toThrow(/^app\/web.sls:3: Cannot decrypt/);
    expect(() => tree.sls(`#!yaml|gpg\nb: ${block(secret.slice(0, 80))}`)).toThrow("cut short");
  });

  test("a missing keyring is an error that names the setting", () => {
    using other = new Tree({}, "gpg_keydir: @ROOT@/none");
    expect(() => other.sls(`#!yaml|gpg\na: ${block(secret)}`)).toThrow(/none\. .*gpg_keydir/);
  });

  test("an sdb profile can use it", () => {
    tree.write("store.yaml", `password: ${block(secret)}`);
    expect(tree.call("sdb.get", "sdb://store/password")).toBe("hunter2");
  });
});
