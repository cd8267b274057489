// The wheel functions, against a real master.
import { expect, test } from "bun:test";
import { readFileSync, statSync } from "node:fs";
import { Fleet, until } from "../support/fleet.ts";
import { recordedFunctions, runnerCommand, storedReturn } from "./support.ts";

test("keys are listed, accepted, rejected and deleted, and each decision is a job", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { auto_accept: false } });
  const key = (name, ...words) => fleet.runner(`wheel.key.${name}`, ...words);
  for (const id of ["web1", "web2"]) fleet.addMinion(id).spawn();
  await until("both offers", async () => (await key("list", "pre")).minions_pre.length === 2);

  expect(await key("accept", "web1,nobody")).toEqual({ minions: ["web1"] });
  expect(await key("reject", "web*")).toEqual({ minions: ["web1"], minions_rejected: ["web2"] });
  expect(await key("list_all")).toEqual({
    minions: ["web1"],
    minions_pre: [],
    minions_rejected: ["web2"],
    minions_denied: [],
    local: ["master.pem", "master.pub"],
  });
  expect(await key("finger", "web*")).toEqual((await fleet.key("--out=json", "-f", "web*")).json());
  expect(await key("print", "web1")).toEqual((await fleet.key("--out=json", "-p", "web1")).json());
  expect(await key("finger_master")).toEqual((await fleet.key("--out=json", "-f", "master.pub")).json());
  await until("web1's link", async () => (await fleet.runner("wheel.minions.connected")).join() === "web1");

  const rejected = "{minions_rejected: [web2]}";
  expect(await key("accept_dict", rejected)).toEqual({ minions_rejected: ["web2"] });
  expect(await key("accept_dict", rejected, "include_rejected=True")).toEqual({ minions: ["web2"] });
  expect(await key("reject_dict", "{minions: [web2]}", "include_accepted=True")).toEqual({
    minions_rejected: ["web2"],
  });
  await Promise.all(["web1", "web2"].map((id) => fleet.minion(id).stop()));
  expect(await key("delete_dict", "{minions_pre: [web1]}")).toEqual({ minions: ["web1"] });
  expect(await key("delete", "web1")).toEqual({});
  expect(await key("name_match", "*")).toEqual({ minions_rejected: ["web2"] });
  expect((await recordedFunctions(fleet)).map((fun) => fun.replace("wheel.key.", "")).join(" ")).toBe(
    "accept reject accept_dict accept_dict reject_dict delete_dict delete",
  );
});

test("a generated key enrols a minion, and its secret is never stored", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { auto_accept: false } });
  const { priv, pub } = await fleet.runner("wheel.key.gen_accept", "web1");
  const pki = fleet.scratch.path("web1/pki");
  fleet.scratch.write("web1/pki/link.key", priv);
  await fleet.addMinion("web1", { pki_dir: pki }).start();
  expect(await fleet.runner("wheel.key.gen_accept", "web1")).toEqual({});
  expect(await fleet.runner("wheel.key.key_str", "web1")).toEqual({ minions: { web1: pub } });
  expect(await recordedFunctions(fleet)).toEqual([]);

  expect(await storedReturn(fleet, "wheel.key.gen_accept", "web2")).toMatch(/^ERROR: .*keydir/);
  const words = ["wheel.key.gen_accept", "web1", "force=True", `keydir=${fleet.scratch.path("new")}`];
  const made = await storedReturn(fleet, ...words);
  expect(made).toEqual({
    path: fleet.scratch.path("new/link.key"),
    pub: JSON.parse(readFileSync(made.path, "utf8")).publicKey,
  });
  expect(statSync(made.path).mode & 0o777).toBe(0o600);
  expect((await runnerCommand(fleet, ...words)).stderr).toContain("link.key exists");
  expect((await fleet.runner("wheel.key.key_str", "*")).minions).toEqual({ web1: made.pub });
});

test("settings are whole for the operator, and masked in the store", async () => {
  const master = { "mysql.pass": "hunter2", ext_pillar: [{ cmd_json: "curl https://me:hunter2@vault.invalid/" }] };
  await using fleet = await Fleet.start({ minions: [], master });
  expect(await fleet.runner("wheel.config.values")).toMatchObject(master);
  for (const name of ["wheel.config.values", "test.get_opts"]) {
    const stored = await storedReturn(fleet, name);
    expect(stored).toMatchObject({ interface: "127.0.0.1", "mysql.pass": "<redacted>" });
    expect(JSON.stringify(stored)).not.toContain("hunter2");
  }
});
