// Backups and restores that are refused, killed or out of room.
import { Database } from "bun:sqlite";
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { headerOf, parseHeader } from "../../src/setup/backup/tar.ts";
import { runProcess, saltbox } from "../support/binary.ts";
import { Daemon, Fleet } from "../support/fleet.ts";
import { seededRandom } from "../support/random.ts";
import { canMount, SmallDisk } from "../support/small-disk.ts";

const KEY = "etc/saltbox/pki/master/link.key";
const DATA = "var/lib/saltbox/master";
const canTrace = Bun.which("strace") && (await runProcess(["strace", "-o", "/dev/null", "true"])).status === 0;

let fleet: Fleet;
let backup: string;
/** Another master, which was killed and so has a write-ahead log. */
let other: Daemon;
let serial = 0;

const host = () => new Daemon(fleet, "master", `host${serial++}`, { interface: "127.0.0.1", ...fleet.ports });
const command = (daemon, verb, ...words) =>
  runProcess([...daemon.launcher, ...saltbox, verb, "-c", daemon.configDir, ...words]);
const hashOf = (path) => Bun.hash(readFileSync(path));

function usedHost() {
  const daemon = host();
  for (const path of [KEY, DATA]) cpSync(`${other.root}/${path}`, `${daemon.root}/${path}`, { recursive: true });
  return daemon;
}

const contentOf = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true })
      .filter((name) => statSync(`${folder}/${name}`).isFile() && !/^restoring|reserve$|\.lock$/.test(name))
      .map((name) => [name, hashOf(`${folder}/${name}`)]),
  );
const stateOf = ({ root }) => [hashOf(`${root}/${KEY}`), contentOf(`${root}/${DATA}`)];

function expectRestoredOver(daemon) {
  const asides = readdirSync(daemon.dataDir).filter((name) => name.startsWith("before-restore-"));
  expect(asides).toHaveLength(1);
  const old = [hashOf(`${daemon.root}/${KEY}.${asides[0]}`), contentOf(`${daemon.dataDir}/${asides[0]}`)];
  expect(old).toEqual(stateOf(other));
  expect(hashOf(`${daemon.root}/${KEY}`)).toBe(hashOf(`${fleet.master.root}/${KEY}`));
  expect(Object.keys(contentOf(daemon.dataDir)).filter((name) => name.startsWith("store"))).toEqual(["store.sqlite"]);
  using store = new Database(`${daemon.dataDir}/store.sqlite`);
  expect(store.query("SELECT id FROM keys").values()).toEqual([["web1"]]);
}

beforeAll(async () => {
  fleet = await Fleet.start();
  await fleet.run("web1", "cmd.run", "head -c 1500000 /dev/urandom | base64");
  backup = fleet.scratch.path("good.tar");
  expect((await command(fleet.master, "backup", backup)).status).toBe(0);
  await fleet.minion("web1").stop();
  await fleet.master.stop();
  other = host();
  await other.start();
  await other.stop("SIGKILL");
});
afterAll(() => fleet[Symbol.asyncDispose]());

describe("restore", () => {
  const replaced = (from, to) => Buffer.from(readFileSync(backup, "latin1").replace(from, to), "latin1");
  const flipped = (at) => readFileSync(backup).map((byte, index) => (index === at ? byte ^ 1 : byte));
  test.each([
    ["an empty file", () => "", "not a saltbox backup"],
    ["a compressed one", () => Bun.gzipSync(readFileSync(backup)), "If it is compressed"],
    ["half of one", () => readFileSync(backup).subarray(0, 1_000_000), "It is cut short."],
    ["all but the last byte", () => readFileSync(backup).subarray(0, -1), "It is cut short."],
    ["a changed store", () => flipped(1_000_000), "store.sqlite does not match SHA256SUMS"],
    ["a changed header", () => flipped(1030), "damaged at byte 1024"],
    ["a changed manifest", () => replaced('keys": 1', 'keys": 2'), "manifest.json does not match"],
    ["a newer format", () => replaced('"format": 1', '"format": 2'), "It has format 2, from a newer saltbox"],
    ["a newer store", () => replaced(/"store_format": \d/, '"store_format":99'), "Its store has format 99"],
    ["a stray member", () => readFileSync(backup).fill(headerOf("../stray", 9), 1024, 1536), 'holds "../stray"'],
  ])("refuses %s, and makes nothing", async (_, content, words) => {
    const daemon = host();
    const { status, stderr } = await command(daemon, "restore", fleet.scratch.write("bad.tar", content()));
    expect([status, stderr]).toEqual([1, expect.stringContaining(words)]);
    expect(readdirSync(daemon.root, { recursive: true }).sort()).toEqual(["etc", "etc/master"]);
  });

  test("refuses a running master and one that has data, and --check changes nothing", async () => {
    const daemon = usedHost();
    expect((await command(daemon, "restore", backup)).stderr).toContain("With --force");
    expect((await command(daemon, "restore", "--check", "--force", backup)).stdout).toContain("is intact");
    expect(stateOf(daemon)).toEqual(stateOf(other));
    await daemon.start();
    expect((await command(daemon, "restore", "--force", backup)).stderr).toContain("restore is running on");
    await daemon.stop();
  });

  test("with --force sets the old files aside", async () => {
    const daemon = usedHost();
    expect((await command(daemon, "restore", "--force", backup)).stdout).toContain("The old files are kept in");
    expectRestoredOver(daemon);
  });

  test.skipIf(!canTrace).each(["signal=KILL", "error=ENOSPC"])(
    "that meets %s at any rename leaves the old master, or none until it is run again (needs strace)",
    async (fault) => {
      let unfinished = 0;
      for (let step = 1; ; step++) {
        const daemon = usedHost();
        daemon.launcher = ["strace", "-o", "/dev/null", "-e", `inject=/^rename:${fault}:when=${step}`];
        const { status, stderr } = await command(daemon, "restore", "--force", backup);
        if (status === 0) break;
        daemon.launcher = [];
        const isAsBefore = hashOf(`${daemon.root}/${KEY}`) === stateOf(other)[0];
        if (status === 1) expect(stderr).toContain(isAsBefore ? "full. Nothing was changed" : "Run it again");
        if (isAsBefore) {
          expect(stateOf(daemon)).toEqual(stateOf(other));
          continue;
        }
        unfinished++;
        expect(await daemon.spawn().finished).toMatchObject({ status: 1 });
        expect(await command(daemon, "restore", backup)).toMatchObject({ status: 0 });
        expectRestoredOver(daemon);
      }
      expect(unfinished).toBeGreaterThan(5);
    },
  );
});

describe("backup", () => {
  test("replaces an earlier backup and what a killed one left, but nothing else", async () => {
    const path = fleet.scratch.write("nightly.tar", readFileSync(backup));
    fleet.scratch.write(".nightly.tar.part/store.sqlite", "half");
    expect((await command(usedHost(), "backup", path)).stdout).toMatch(/Accepted keys: +0/);
    expect([hashOf(path) === hashOf(backup), existsSync(fleet.scratch.path(".nightly.tar.part"))]).toEqual([
      false,
      false,
    ]);
    for (const taken of [`${fleet.master.root}/${KEY}`, fleet.master.root])
      expect((await command(fleet.master, "backup", taken)).stderr).toContain("Something other than a backup");
  });

  test("refuses a host with no master, and a store that is damaged or newer", async () => {
    const path = fleet.scratch.path("none.tar");
    expect((await command(host(), "backup", path)).stderr).toContain("Run this on the master");
    const daemon = usedHost();
    {
      using store = new Database(`${daemon.dataDir}/store.sqlite`);
      store.run("PRAGMA user_version = 99");
    }
    expect((await command(daemon, "backup", path)).stderr).toContain("format 99, from a newer saltbox");
    rmSync(`${daemon.dataDir}/store.sqlite-wal`, { force: true });
    fleet.scratch.write(`${daemon.name}/${DATA}/store.sqlite`, "noise".repeat(1000));
    expect((await command(daemon, "backup", path)).stderr).toContain("The store is damaged");
    expect(existsSync(path)).toBeFalse();
  });
});

test.skipIf(!canMount)("on a full disk, both say so and leave nothing (needs root)", async () => {
  const daemon = host();
  await using disk = await SmallDisk.under(daemon, 1_000_000);
  const source = { configDir: fleet.master.configDir, launcher: daemon.launcher };
  expect((await command(source, "backup", `${daemon.dataDir}/b.tar`)).stderr).toContain("The disk is full. No backup");
  expect((await command(daemon, "restore", backup)).stderr).toContain("The disk is full. Nothing was changed.");
  expect([readdirSync(disk.path("")).sort(), existsSync(`${daemon.root}/${KEY}`)]).toEqual([
    ["master.lock", "store.lock"],
    false,
  ]);
});

test("a tar header gives back any size, and no header with a changed byte is taken", () => {
  const random = seededRandom(1);
  for (const size of [
    0,
    8 ** 11 - 1,
    8 ** 11,
    ...Array.from({ length: 300 }, () => random.below(2 ** random.below(50))),
  ]) {
    const header = headerOf("store.sqlite", size);
    expect(parseHeader(header)).toEqual({ name: "store.sqlite", size });
    header[random.pick([random.below(148), random.between(156, 511)])] ^= 1 << random.below(8);
    expect(parseHeader(header)).toBeUndefined();
  }
});
