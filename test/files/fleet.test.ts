// `saltbox cp`, served files and pillar, through a real master and its minions.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { limits } from "../../src/config/limits.ts";
import { Fleet } from "../support/fleet.ts";

const large = Buffer.alloc(limits.copyPieceBytes + 1000, "0123456789\xff", "latin1");
const TIMEOUT_MS = 60_000;

let fleet: Fleet;
beforeAll(async () => {
  const files = {
    "src/site/run.sh": "#!/bin/sh",
    "src/site/blank": "",
    "salt/large": large,
    "pillar/top.sls": "base: {'*': [app]}",
    "pillar/app.sls": "port: 1",
  };
  fleet = await Fleet.start({ minions: ["web1", "web2"], files });
  await fleet.minion("web2").stop();
}, TIMEOUT_MS);
afterAll(() => fleet[Symbol.asyncDispose]());

const path = (name: string) => fleet.scratch.path(name);
const cp = (...words: string[]) => fleet.command(["cp", "-c", fleet.master.configDir, "--out=json", ...words]);

test(
  "a file of several pieces arrives whole, and a host that is away is named",
  async () => {
    mkdirSync(path("inbox"));
    const copied = await cp("web*", path("salt/large"), path("inbox"));
    expect(copied.json()).toEqual({
      web1: { [path("inbox/large")]: true },
      web2: expect.stringContaining("[Not connected]"),
    });
    expect([copied.status, readFileSync(path("inbox/large")).equals(large)]).toEqual([1, true]);
  },
  TIMEOUT_MS,
);

test(
  "--chunked copies folders and permissions",
  async () => {
    mkdirSync(path("src/site/empty"));
    chmodSync(path("src/site/run.sh"), 0o750);
    expect((await cp("-C", "-n", "-L", "web1", path("src/site"), path("new/parent"))).status).toBe(0);
    expect(readdirSync(path("new/parent/site")).sort()).toEqual(["blank", "empty", "run.sh"]);
    expect(statSync(path("new/parent/site/run.sh")).mode & 0o777).toBe(0o750);
  },
  TIMEOUT_MS,
);

test(
  "each kind of mistake has its own status",
  async () => {
    const file = path("src/site/run.sh");
    const results = await Promise.all([
      cp("web1", file, path("no/such/folder")),
      cp("web1", path("src/site"), path("x")),
      cp("db1", file, path("x")),
      cp("web1", path("absent"), path("x")),
      cp("web1", file),
    ]);
    expect(results.map(({ status }) => status)).toEqual([1, 1, 2, 42, 64]);
    expect(results[0].json()).toEqual({ web1: "Destination unavailable" });
  },
  TIMEOUT_MS,
);

test(
  "a large served file reaches a job",
  async () => {
    expect(await fleet.results("web1", "cp.get_file", "salt://large", path("fetched"))).toEqual({
      web1: path("fetched"),
    });
    expect(readFileSync(path("fetched")).equals(large)).toBe(true);
  },
  TIMEOUT_MS,
);

test(
  "once pillar.items shows an edit, pillar.get and pillar targets do too",
  async () => {
    expect(await fleet.results("web1", "pillar.get", "port")).toEqual({ web1: 1 });
    fleet.scratch.write("pillar/app.sls", "port: {{ 2 if grains.id == 'web1' else 1 }}");
    expect(await fleet.results("web1", "pillar.items")).toEqual({ web1: { port: 2 } });
    expect(await fleet.results("-I", "port:2", "pillar.get", "port")).toEqual({ web1: 2 });
  },
  TIMEOUT_MS,
);
