// Join tokens, from `saltbox token create` to a host that answers.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { minionConfig } from "../../src/config/minion.ts";
import { enrolWithToken } from "../../src/minion/link/enrol.ts";
import { dict } from "../../src/value/value.ts";
import { TOKEN_PATH } from "../../src/wire/join.ts";
import { newTokenId, readToken, tokenOf, tokenText } from "../../src/wire/join-token.ts";
import { readKeyPair, readPinnedKey } from "../../src/wire/link-keys.ts";
import { Fleet, until } from "../support/fleet.ts";
import { newKeyPair, offerKey } from "../support/peer.ts";
import { Relay } from "../support/relay.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ minions: [], master: { auto_accept: false } });
});
afterAll(() => fleet[Symbol.asyncDispose]());

const command = (...words) => fleet.command(["token", "-c", fleet.master.configDir, ...words]);
const create = async (...flags) => (await command("create", ...flags)).stdout.trim();
const listed = async (token) => (await command("list", "--out=json")).json()[readToken(token).id];
const keys = async () => (await fleet.key("--out=json")).json();
const host = (id, folder = id, settings = {}) =>
  minionConfig(dict({ id, master: "127.0.0.1", root_dir: fleet.scratch.path(folder), ...fleet.ports, ...settings }));

async function expectRefused(config, token, message) {
  const before = await keys();
  await expect(enrolWithToken(config, token)).rejects.toThrow(message);
  expect(existsSync(config.root_dir)).toBe(false);
  expect(await keys()).toEqual(before);
}

test("a token enrols and labels a host, and is in no capture, log, dump or file", async () => {
  const token = await create("--label", "role=db", "--label", "rack=4");
  using relay = await Relay.forLink(fleet);
  relay.record();
  const minion = fleet.addMinion("db1", { ...relay.ports, join_token: token, log_level: "trace" });
  await minion.start();
  expect(await fleet.results("-C", "T@role:db", "test.ping")).toEqual({ db1: true });
  expect(await listed(token)).toMatchObject({ state: "used", uses: 1, labels: { role: "db", rack: 4 } });

  const { id, secret } = readToken(token);
  const capture = Buffer.concat([relay.recorded("up"), relay.recorded("down")]);
  expect(capture.includes(id)).toBe(true);
  const dumps = [await fleet.run("db1", "config.items"), await minion.call("config.get", "join_token")];
  const files = [...new Bun.Glob("{db1,master}/var/lib/**").scanSync({ cwd: fleet.scratch.root, absolute: true })];
  expect(files.length).toBeGreaterThan(1);
  const texts = [...dumps.map(({ stdout }) => stdout), minion.process.stderr, fleet.master.process.stderr];
  for (const seen of [capture, ...texts.map((text) => Buffer.from(text)), ...files.map((path) => readFileSync(path))])
    for (const form of [Buffer.from(secret), Buffer.from(secret, "hex")]) expect(seen.includes(form)).toBe(false);

  // The token is spent, and a minion that knows its master goes back to waiting for an operator.
  await fleet.key("-d", "db1", "-y");
  await minion.process.says("Waiting for the master to accept");
  minion.configure({ join_token: await create() });
  minion.process.signal("SIGHUP");
  await until("the new token to be used", async () => (await keys()).minions.includes("db1"));
  await minion.stop();
});

test("a second use and a late use are both refused, and a repeat is not a second use", async () => {
  const [token, brief] = [await create(), await create("--expires", "0.1s")];
  await enrolWithToken(host("first"), token);
  await enrolWithToken(host("first"), `${token}\r\n`);
  expect(readPinnedKey(host("first").pki_dir)).toBeString();
  await expectRefused(host("second"), token, "has been used already");
  await until("the expiry", async () => (await listed(brief)).state === "expired");
  await expectRefused(host("late"), brief, "has expired");
});

test("a token that is wrong, cut, revoked, another master's or for other ids says so", async () => {
  const token = await create("--id", "web*,mail");
  const parts = readToken(token);
  await expectRefused(host("web1"), tokenText({ ...parts, secret: "0".repeat(32) }), "is wrong");
  await expectRefused(host("web1"), token.slice(0, -1), "is malformed");
  await expectRefused(host("web1"), tokenText(tokenOf(newKeyPair(), newTokenId())), "not the fingerprint in the");
  await expectRefused(host("db2"), token, "is not for the id 'db2'");
  expect((await command("revoke", parts.id)).status).toBe(0);
  await expectRefused(host("web1"), token, "was revoked");
  expect(await listed(token)).toMatchObject({ state: "revoked", uses: 0 });

  const minion = fleet.addMinion("web2");
  const daemon = fleet.background(["minion", "-c", minion.configDir, "--token", token]);
  await daemon.says("was revoked");
  await daemon.stop();
  expect(Object.values(await keys()).flat()).not.toContain("web2");
});

test("saltbox call enrols with join_token while no daemon runs", async () => {
  const minion = fleet.addMinion("caller", { join_token: await create() });
  expect((await minion.call("pillar.items")).status).toBe(0);
  expect((await keys()).minions).toContain("caller");
});

test("racing hosts get as many places as the token has", async () => {
  const token = await create("--uses", "2");
  const tries = await Promise.allSettled([1, 2, 3, 4, 5, 6].map((n) => enrolWithToken(host(`race${n}`), token)));
  expect(tries.filter(({ status }) => status === "fulfilled")).toHaveLength(2);
  expect((await keys()).minions.filter((id) => id.startsWith("race"))).toHaveLength(2);
});

test("a token displaces a pending key, but undoes no acceptance, rejection or deletion", async () => {
  const token = await create("--uses", "9");
  for (const id of ["claimed", "barred"]) await offerKey(fleet.ports, id, newKeyPair().publicKey);
  await fleet.key("-r", "barred", "-y");
  await enrolWithToken(host("claimed"), token);
  const { publicKey } = readKeyPair(host("claimed").pki_dir);
  expect((await fleet.key("-p", "claimed", "--out=json")).json()).toEqual({ minions: { claimed: publicKey } });
  await expectRefused(host("claimed", "other"), token, "another key for the id");
  await expectRefused(host("barred"), token, "rejected");
  await fleet.key("-d", "claimed", "-y");
  await expect(enrolWithToken(host("claimed"), token)).rejects.toThrow("since deleted");
  expect((await listed(token)).uses).toBe(1);
});

test("what stands between can neither use a proof for its own key nor fake an admission, and a repeat succeeds", async () => {
  const token = await create();
  const post = (path, json) =>
    fetch(`http://127.0.0.1:${fleet.ports.join_port}${path}`, { method: "POST", body: JSON.stringify(json) });
  let stolen = {};
  await using between = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const [{ pathname }, json] = [new URL(request.url), await request.json()];
      if (pathname !== TOKEN_PATH) return Response.json(await (await post(pathname, json)).json());
      stolen = await (await post(pathname, { ...json, publicKey: newKeyPair().publicKey })).json();
      await post(pathname, json);
      return Response.json({ proof: json.proof });
    },
  });
  const config = host("lost", "lost", { join_port: between.port });
  await expect(enrolWithToken(config, token)).rejects.toThrow("does not know the join token");
  expect(stolen).toEqual({ refusal: "wrong" });
  expect(readPinnedKey(config.pki_dir)).toBeUndefined();
  expect((await listed(token)).state).toBe("used");
  await enrolWithToken(host("lost"), token);
});

test("tokens are made while the master is down, and bad words are refused", async () => {
  await fleet.master.stop();
  const token = await create("--label", "made=offline");
  await fleet.master.start();
  await enrolWithToken(host("later"), token);
  await fleet.master.stop();
  await fleet.master.start();
  expect(await fleet.runner("labels.get", "later")).toEqual({ later: { made: "offline" } });
  for (const words of [[], ["create", "--label", "x"], ["list", "--uses", "2"], ["revoke", "x"]])
    expect((await command(...words)).status).toBe(64);
  expect((await command("revoke", newTokenId())).stderr).toContain("There is no token");
});
