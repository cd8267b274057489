// Nothing that a peer says becomes a path outside the folders that it is meant for.
import { expect, test } from "bun:test";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { runProcess } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";
import { newKeyPair, offerKey, TestMaster, TestMinion } from "../support/peer.ts";
import { expectPing } from "./support.ts";

const MARKER = "marker: beside the root";
const sha256 = (text) => new Bun.CryptoHasher("sha256").update(text).digest("hex");

const escapes = (fleet: Fleet) => [
  "..",
  "../outside",
  "../outside/top.sls",
  "a/../../outside/top.sls",
  fleet.scratch.path("outside"),
  fleet.scratch.path("outside/top.sls"),
  "..\\outside\\top.sls",
  "%2e%2e/outside/top.sls",
  "plain\0/../../outside/top.sls",
  "../".repeat(2000),
];

const start = () =>
  Fleet.start({
    minions: [],
    files: { "outside/top.sls": MARKER, "salt/plain": "served", "pillar/top.sls": "base: {}" },
  });

const listing = (fleet: Fleet) => readdirSync(fleet.scratch.root, { recursive: true }).sort();

test("no field of a request reads outside the roots, waits on a FIFO or leaves a file", async () => {
  await using fleet = await start();
  symlinkSync("../outside/top.sls", fleet.scratch.path("salt/link"));
  symlinkSync("../outside", fleet.scratch.path("salt/folder"));
  await runProcess(["mkfifo", fleet.scratch.path("salt/fifo")]);
  using minion = await TestMinion.join(fleet.ports, "web1");
  const ask = (operation, fields) => minion.request(operation, dict(fields));
  const served = await ask("files.read", { saltenv: "base", files: [["plain", sha256("served")]] });
  expect(Buffer.from(served.value[0]).toString()).toBe("served");
  const before = listing(fleet);

  for (const path of [...escapes(fleet), "link", "folder", "folder/top.sls", "fifo"]) {
    const hash = sha256(MARKER);
    const record = { requestId: path.slice(0, 64), fun: path, user: path, outputter: path.slice(0, 64) };
    const answers = [
      await ask("files.find", { saltenv: "base", paths: [path] }),
      await ask("files.find", { saltenv: path, paths: ["top.sls"] }),
      await ask("files.read", { saltenv: "base", files: [[path, hash]] }),
      await ask("files.read", { saltenv: path, files: [["top.sls", hash]] }),
      await ask("pillar.compile", { saltenv: path, pillarenv: path }),
      await ask("jobs.record", { ...record, retcode: 0, success: true, arg: [], return: path }),
    ];
    const lists = [
      await ask("files.list", { saltenv: "base", prefix: path }),
      await ask("files.list", { saltenv: path }),
    ];
    const said = Buffer.from(encode(answers.map(({ value, failure }) => value ?? failure))).toString();
    expect(said).not.toContain("marker");
    expect(answers.slice(0, 2).flatMap(({ value }) => value?.[0] ?? [])).toEqual([]);
    expect(lists.flatMap(({ value }) => value?.get("files") ?? [])).toEqual([]);
  }
  expect(listing(fleet)).toEqual(before);
  expect(readFileSync(fleet.scratch.path("outside/top.sls"), "utf8")).toBe(MARKER);
  await expectPing(fleet, "web1");
});

test("an id or a jid that could be a path is refused by the master", async () => {
  await using fleet = await start();
  const before = listing(fleet);
  for (const path of escapes(fleet)) {
    expect((await offerKey(fleet.ports, path, newKeyPair().publicKey)).state).toBeUndefined();
  }
  const keyPair = newKeyPair();
  for (const jid of escapes(fleet)) {
    using minion = await TestMinion.join(fleet.ports, "web1", { keyPair });
    await minion.sendReturn(jid, encode(true));
    await minion.closed;
  }
  expect((await fleet.key("--out=json", "-l", "acc")).json()).toEqual({ minions: ["web1"] });
  expect(listing(fleet)).toEqual(before);
});

test("a minion takes no job whose jid could be a path, even from its master", async () => {
  await using fleet = await start();
  using master = new TestMaster();
  const minion = fleet.addMinion("web1", master.ports);
  minion.spawn();
  const session = await master.nextSession();
  const before = listing(fleet);
  await session.order("../../../../../../outside/job", "cmd.run", ["touch $HOST_DIR/ran"]);
  await master.nextSession();
  await minion.process.says("it sent a malformed message");
  expect(listing(fleet)).toEqual(before);
});
