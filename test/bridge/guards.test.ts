// One Salt minion cannot act as another, and bad input costs only its own request.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { createPublicKey, generateKeyPairSync, verify } from "node:crypto";
import { chmodSync } from "node:fs";
import { limits } from "../../src/config/limits.ts";
import { frameHead, opening } from "../../src/master/bridge/zmtp.ts";
import { type Fleet, until } from "../support/fleet.ts";
import { packed, type ScriptedMinion, textOfSize } from "./client.ts";
import { startRig } from "./rig.ts";

const files = { "pillar/top.sls": "base: {'*': [site]}", "pillar/site.sls": "secret: of {{ grains.id }}" };

describe("among accepted minions", () => {
  let rig: Awaited<ReturnType<typeof startRig>>;
  let fleet: Fleet;
  let db: ScriptedMinion;
  let web: ScriptedMinion;

  beforeAll(async () => {
    const master = { peer: { db: ["test.*"] }, salt_minions_v2: ["old*"], allow_minion_key_revoke: false };
    rig = await startRig({ master, files });
    fleet = rig.fleet;
    db = await rig.client.join("db", { key: "db", answer: () => undefined });
    web = await rig.client.join("web");
  });
  afterAll(() => rig[Symbol.asyncDispose]());

  const once = { isRetried: false };

  test("a request in another's name is refused, however the name is given", async () => {
    const jid = await fleet.submit("db", "test.ping");
    const job = await db.nextJob("test.ping");
    const poser = rig.client.minion("web", { version: 2 });
    expect(await poser.signIn()).toMatchObject({ ret: true });
    const older = await rig.client.join("old1", { version: 2 });
    const requests = {
      _return: { jid, fun: "test.ping", return: "forged" },
      _pillar: { grains: {} },
      _minion_event: { tag: "forged", data: {} },
      _mine: { data: { f: "forged" } },
      revoke_auth: {},
    };
    for (const [cmd, fields] of Object.entries(requests)) {
      const as = (minion, envelope = {}) => minion.request(cmd, { ...fields, id: "db" }, { ...once, envelope });
      expect(await rig.refused("web claims the id of another", () => as(web))).toBe("bad load");
      expect(await rig.refused("does not open", () => as(web, { id: "db" }))).toBe("bad load");
      expect(await rig.refused("may not use version 2", () => as(older))).toBe("bad load");
    }
    await rig.refused("no target of job", () => web.sendReturn(job, "forged"));
    await db.sendReturn(job, "real");
    expect(await fleet.runner("jobs.lookup_jid", jid)).toEqual({ db: "real" });
    expect(await db.request("_mine_get", { tgt: "*", fun: "f" })).toEqual({});
    expect(rig.events.filter(({ tag }) => tag === "forged")).toEqual([]);
    expect(web.jobs).toEqual([]);
  });

  test("pillar follows the proved id, and a request needs its token", async () => {
    expect(await web.request("_pillar", { grains: { id: "db" } })).toEqual({ secret: "of web" });
    for (const tok of [null, "x".repeat(256)])
      expect(await rig.refused("lacks the token", () => web.request("_pillar", { tok }, once))).toBe("bad load");
  });

  test("tags of the master and of others are refused, and cost only their own event", async () => {
    const tags = [
      "salt/key",
      "salt/auth",
      "salt/minion/db/start",
      "salt/beacon/db/x/",
      `salt/job/${"2".repeat(20)}/ret/db`,
    ];
    for (const tag of tags)
      await rig.refused("refused the tag", () => web.request("_minion_event", { tag, data: { mark: 1 } }));
    const events = [...tags, "salt/beacon/web/x/"].map((tag) => ({ tag, data: { id: "db", mark: 1 } }));
    await web.request("_minion_event", { events: [7, ...events] });
    expect(await rig.hears(({ tag }) => tag === "salt/beacon/web/x/")).toMatchObject({ id: "web" });
    expect(rig.events.filter(({ mark, data }) => mark ?? data?.get?.("mark"))).toHaveLength(1);
  });

  test("only the minion that published a job reads its returns", async () => {
    const { jid } = await db.request("minion_pub", { tgt: "web", fun: "test.ping", arg: [] });
    await until("the return", async () => (await db.request("pub_ret", { jid })).web?.ret);
    expect(await rig.refused("has published no job", () => web.request("pub_ret", { jid }))).toEqual({});
  });

  test("what is off or unknown is refused", async () => {
    expect(
      await rig.refused("file_recv is off", () => web.request("_file_recv", { path: ["a"], loc: 0, data: "" })),
    ).toBe(false);
    expect(await rig.refused("allow_minion_key_revoke", () => web.request("revoke_auth"))).toBe(false);
    for (const cmd of ["_syndic_return", "publish", "constructor", "_auth"])
      expect(await rig.refused("does not serve it", () => web.request(cmd))).toEqual({});
  });

  test("a replay changes nothing", async () => {
    await web.request("_minion_event", { tag: "once", data: {} });
    await rig.refused("has come before", () => web.replay());
    await web.sendReturn({ jid: "req", fun: "test.once" }, true);
    await rig.refused("has come before", () => web.replay());
    expect(Object.keys(await fleet.runner("jobs.list_jobs", "search_function=test.once"))).toHaveLength(1);
    expect(rig.events.filter(({ tag }) => tag === "once")).toHaveLength(1);
  });

  test("a request older than all that are remembered must be made again, so a clock may go back", async () => {
    const minion = rig.client.minion("drifting");
    await minion.signIn();
    const fire = (ts, options) => minion.request("_minion_event", { tag: `at/${ts}`, data: {}, ts }, options);
    await fire(5000);
    await fire(9000);
    expect(await rig.refused("older than", () => fire(5000, once))).toBe("bad load");
    expect(await minion.replay()).toBe("bad load");
    await fire(10);
    await rig.hears(({ tag }) => tag === "at/10");
    expect(rig.events.filter(({ tag }) => tag === "at/5000")).toHaveLength(1);
  });

  test("a malformed request is answered and logged", async () => {
    const auth = { cmd: "_auth", id: "new", nonce: "n", pub: await web.publicKey() };
    const clear = (load) => ({ enc: "clear", version: 3, load: { ...auth, ...load } });
    const cases = [
      ["malformed", packed("c1")],
      ["malformed", packed("dfffffffff")],
      ["nests deeper", packed(`${"91".repeat(5000)}00`)],
      ["no version", { enc: "clear", load: auth }],
      ["no version", "text"],
      ["only a sign-in", clear({ cmd: "publish" })],
      ["not valid", clear({ id: "../db" })],
      ["not valid", clear({ id: ".." })],
      ["not an RSA key", clear({ pub: "none" })],
      ["enc_algo", clear({ enc_algo: "ROT13" })],
      ["too large for a sign-in", clear({ token: textOfSize(100_000) })],
      ["does not open", { enc: "aes", version: 3, id: "web", load: textOfSize(96) }],
    ];
    for (const [cause, value] of cases) expect(await rig.refused(cause, () => web.raw(value))).toBe("bad load");
    expect(await rig.refused("no nonce", () => web.request("_pillar", { nonce: 1 }, once))).toBe("bad load");
    await rig.refused("jid is malformed", () => web.sendReturn({ jid: "../x", fun: "a.b" }, true));
    await rig.refused("exceeds", () =>
      web.request("_minion_event", { tag: "a", data: textOfSize(limits.eventBytesMax) }),
    );
    expect(await fleet.results("web", "test.ping")).toEqual({ web: true });
  });

  test("a peer that breaks the framing loses its connection, and nothing else", async () => {
    const hello = Buffer.concat(opening("ROUTER"));
    const streams = {
      "does not speak": Buffer.alloc(64, "GET / "),
      "malformed request": Buffer.concat([hello, frameHead(0, 1), frameHead(0, 1)]),
      "oversized command": Buffer.concat([hello, frameHead(2 ** 20, 4)]),
      "without end": Buffer.concat([hello, frameHead(0, 1), frameHead(2 ** 50, 0)]),
    };
    for (const [cause, stream] of Object.entries(streams)) {
      const closed = Promise.withResolvers();
      const socket = { open: (opened) => void opened.write(stream), data() {}, close: () => closed.resolve() };
      await rig.refused(cause, () => Bun.connect({ hostname: "127.0.0.1", port: rig.ports.ret_port, socket }));
      await closed.promise;
    }
    expect(await fleet.results("web", "test.ping")).toEqual({ web: true });
  });

  test("version 2 needs a token where it has one, steers no target, and ends with a proof on version 3", async () => {
    const older = await rig.client.join("old2", { version: 2, grains: { role: "db" } });
    const bare = { without: ["tok"] };
    expect(await older.request("_file_envs", {}, { without: ["tok", "id"] })).toEqual(["base"]);
    expect(await older.request("_pillar", { grains: { role: "web" } }, bare)).toEqual({ secret: "of old2" });
    expect((await fleet.runner("cache.grains", "old2")).old2.role).toBe("db");
    for (const cmd of [
      "_mine",
      "_mine_get",
      "_minion_event",
      "_master_tops",
      "_file_recv",
      "minion_pub",
      "pub_ret",
      "revoke_auth",
    ])
      await rig.refused("proves no id", () => older.request(cmd, {}, bare));

    const upgraded = rig.client.minion("old2");
    await upgraded.signIn();
    expect(await older.request("_file_envs")).toEqual(["base"]);
    await upgraded.request("_file_envs");
    expect(await rig.refused("may not use version 2", () => older.request("_file_envs", {}, once))).toBe("bad load");
    await fleet.master.stop();
    await fleet.master.start();
    expect(await rig.refused("too old", () => older.signIn())).toMatchObject({ ret: true });
    await fleet.key("-y", "-d", "old2");
    expect(await older.signIn()).toHaveProperty("aes");
  });
});

test("sign-in follows the key's state, and withdrawing a key renews the shared one", async () => {
  await using rig = await startRig({ master: { auto_accept: false }, files: { autosign: "auto*" } });
  const { fleet, client } = rig;
  const signing = generateKeyPairSync("rsa", { modulusLength: 2048 });
  chmodSync(fleet.scratch.path("autosign"), 0o600);
  fleet.master.configure({ autosign_file: fleet.scratch.path("autosign"), master_sign_pubkey: true });
  await fleet.master.stop();
  await fleet.master.spawn().says("'master_sign_pubkey' needs its file");
  await fleet.master.process.finished;
  fleet.scratch.write(
    "master/etc/saltbox/pki/master/master_sign.pem",
    signing.privateKey.export({ type: "pkcs1", format: "pem" }),
  );
  await fleet.master.start();

  const [auto, good, bad] = ["auto1", "good", "bad"].map((id) => client.minion(id));
  const tooLarge = () => auto.raw(textOfSize(limits.saltStrangerBytesMax));
  expect(await rig.refused("the limit is", tooLarge)).toBe("bad load");
  const first = await auto.signIn();
  const signature = Buffer.from(first.pub_sig, "base64");
  expect(verify("sha1", Buffer.from(first.pub_key), createPublicKey(signing.privateKey), signature)).toBe(true);
  expect(await auto.signIn()).toMatchObject({ aes: first.aes, session: first.session });
  for (const minion of [good, bad]) expect(await minion.signIn()).toEqual({ ret: true, nonce: expect.any(String) });
  await fleet.key("-y", "-a", "good");
  await fleet.key("-y", "-r", "bad");
  expect(await good.signIn()).toMatchObject({ aes: first.aes });
  expect(await bad.signIn()).toMatchObject({ ret: false });
  expect(await client.minion("good", { key: "other" }).signIn()).toMatchObject({ ret: false });
  expect((await fleet.key("--out=json")).json()).toMatchObject({ minions_denied: ["good"], minions_rejected: ["bad"] });

  await fleet.key("-y", "-d", "good");
  expect(await good.request("_file_envs")).toBe("bad load");
  const second = await auto.signIn();
  expect([second.aes === first.aes, second.session === first.session]).toEqual([false, true]);
});
