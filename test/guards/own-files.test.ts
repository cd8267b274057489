// The daemons' own files and sockets: who can read them, what is in the logs, and what is not trusted.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import {
  chmodSync,
  chownSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { record } from "../../src/jobs/files.ts";
import { withLength } from "../../src/wire/frame.ts";
import { isRoot, runProcess } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";
import { isOnPostgres } from "../support/shared-server.ts";
import { expectPing, frameOf, jidOf } from "./support.ts";

const NOBODY = 65534;
const pathsUnder = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));

/** A daemon that must refuse to start. Resolves to its message. */
async function refusalOf(daemon) {
  const { status, stderr } = await daemon.spawn().finished;
  expect(status).not.toBe(0);
  return stderr;
}

test("under umask 0 no other user can read or write the daemons' files, and their logs hold no secret", async () => {
  const logging = { log_level: "trace", log_file: "/var/log/saltbox/log" };
  await using fleet = await Fleet.start({
    minions: [],
    minion: logging,
    files: {
      "pillar/top.sls": "base: {'*': [site]}",
      "pillar/site.sls": "password: hunter2-pillar",
      "salt/conf": "{{ pillar.password }} hunter2-file",
      "salt/site.sls": `
{{ opts.root_dir }}/../conf: {file.managed: [{source: "salt://conf"}, {template: jinja}]}
fails: {cmd.run: [{name: "echo {{ pillar.password }} >&2; exit 1"}]}
`,
    },
  });
  await fleet.master.stop();
  // The fresh master has a new key, which the first one's cluster would refuse.
  await fleet.database?.empty();
  fleet.master.configure({ ...logging, root_dir: fleet.scratch.path("fresh"), sock_dir: "/run" });
  const minion = fleet.addMinion("web1", { root_dir: fleet.scratch.path("fresh"), log_file: "/var/log/minion/log" });
  for (const daemon of [fleet.master, minion]) {
    daemon.launcher = ["sh", "-c", 'umask 0; exec "$@"', "sh"];
    await daemon.start();
  }
  await fleet.run("web1", "state.apply", "site", "queue=True");
  expect(readFileSync(fleet.scratch.path("conf"), "utf8")).toBe("hunter2-pillar hunter2-file");
  await fleet.run("web1", "cmd.run", "echo hunter2-argument; echo hunter2-stderr >&2; exit 3");
  await fleet.run("web1", "test.exception", "hunter2-exception");
  await fleet.run("web1", "test.ping", "hunter2-surplus");
  await fleet.run("web1", "cmd.run", "echo hunter2-death >&2; kill -9 $PPID");
  await fleet.run("web1", "event.send", "tag", "{key: hunter2-event}");
  const jid = await fleet.submit("web1", "cmd.run", "sleep 600 # hunter2-running");
  await fleet.reaches(jid, "web1", "running");

  // An earlier job's files may go between the listing and the look.
  const entries = pathsUnder(fleet.scratch.path("fresh"))
    .map((path) => ({ path, stat: lstatSync(path, { throwIfNoEntry: false }) }))
    .filter(({ stat }) => stat !== undefined);
  const names = entries.map(({ path }) => path).join("\n");
  for (const kind of [
    "link.key",
    ...(isOnPostgres ? [] : ["store.sqlite-wal"]),
    `${jid}.job`,
    "cache/saltbox/minion/",
    "master.sock",
    "saltbox/log",
  ])
    expect(names).toContain(kind);
  const exposed = entries.filter(({ stat }) => stat.mode & (stat.isDirectory() ? 0o022 : 0o027));
  expect(exposed.map(({ path, stat }) => `${path} ${stat.mode.toString(8)}`)).toEqual([]);
  const logFiles = pathsUnder(fleet.scratch.path("fresh/var/log")).filter((path) => path.endsWith("/log"));
  const logs = [
    fleet.master.process.stderr,
    minion.process.stderr,
    ...logFiles.map((path) => readFileSync(path, "utf8")),
  ];
  expect(
    logs
      .join("\n")
      .split("\n")
      .filter((line) => line.includes("hunter2")),
  ).toEqual([]);
});

const asNobody = (path, bytes) => `
  const socket = require("node:net").connect(${JSON.stringify(path)});
  socket.write(Buffer.from("${bytes.toString("hex")}", "hex"));
  socket.on("data", () => { console.log("answered"); socket.destroy(); });
  socket.on("error", ({ code }) => console.log(code));`;

test.skipIf(!isRoot)("another user cannot use either socket, even if its modes are opened (needs root)", async () => {
  await using fleet = await Fleet.start();
  const ping = Buffer.concat(withLength([frameOf({ version: 1, id: 1, operation: "ping" })]));
  const tryAs = async (uid, path) => {
    const script = `process.setgid(${uid}); process.setuid(${uid}); ${asNobody(path, ping)}`;
    return (await runProcess(["node", "-e", script])).stdout.trim();
  };
  for (const { socketPath, process: daemon } of [fleet.master, fleet.minion("web1")]) {
    expect(await tryAs(0, socketPath)).toBe("answered");
    expect(await tryAs(NOBODY, socketPath)).toBe("EACCES");
    for (let path = socketPath; path !== fleet.scratch.root; path = dirname(path)) chmodSync(path, 0o777);
    expect(await tryAs(NOBODY, socketPath)).not.toContain("answered");
    await daemon.says("Refused a local client: it is another user.");
  }
});

test("configuration or a data folder that any user can write stops a daemon from starting", async () => {
  await using fleet = await Fleet.start();
  for (const daemon of [fleet.minion("web1"), fleet.master]) {
    await daemon.stop();
    const included = fleet.scratch.write(`${daemon.name}/etc/${daemon.role}.d/more.conf`, "");
    for (const path of [join(daemon.configDir, daemon.role), included, daemon.dataDir, dirname(daemon.socketPath)]) {
      const { mode } = lstatSync(path);
      chmodSync(path, mode | 0o002);
      expect(await refusalOf(daemon)).toMatch(new RegExp(`write to ${path}\\. Run: chmod`));
      chmodSync(path, mode);
    }
  }
});

test.skipIf(!isRoot)("configuration or a folder that another user has planted is refused (needs root)", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const minion = fleet.addMinion("web1");
  mkdirSync(minion.dataDir, { recursive: true, mode: 0o700 });
  chownSync(minion.dataDir, NOBODY, NOBODY);
  expect(await refusalOf(minion)).toContain(`belongs to user ${NOBODY}`);

  const planted = fleet.scratch.write("web1/etc/minion.d/planted.conf", "master: 127.0.0.1");
  chownSync(planted, NOBODY, NOBODY);
  chmodSync(dirname(planted), 0o1777);
  expect(await refusalOf(minion)).toContain(`${planted} belongs to user ${NOBODY}`);
});

test("links planted at likely temporary names are not followed", async () => {
  await using fleet = await Fleet.start({ files: { target: "untouched", "salt/motd": "new", "shared/motd": "old" } });
  const [target, motd] = [fleet.scratch.path("target"), fleet.scratch.path("shared/motd")];
  const { pid } = fleet.minion("web1").process;
  for (const stem of ["motd", ".motd"])
    for (const ending of ["~", ".tmp", ".new", ".part", ".bak", ".saltbox", `.${pid}`, `.${pid}.tmp`])
      symlinkSync(target, fleet.scratch.path("shared", stem + ending));
  await fleet.run("web1", "state.single", "file.managed", motd, "source=salt://motd");
  expect(readFileSync(motd, "utf8")).toBe("new");
  await fleet.run("web1", "file.append", motd, "more");
  await fleet.run("web1", "cp.get_file", "salt://motd", motd);
  expect([readFileSync(motd, "utf8"), readFileSync(target, "utf8")]).toEqual(["new", "untouched"]);
});

test("a store, key or journal file of a newer format is refused and left as it is", async () => {
  await using fleet = await Fleet.start();
  const { master } = fleet;
  const minion = fleet.minion("web1");
  await minion.stop();
  await master.stop();
  const newerKey = (path) =>
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), format: 99 }));
  const newerRecord = (path) => writeFileSync(path, record({ format: 99 }));
  function newerStore(path) {
    using database = new Database(path);
    database.run("PRAGMA user_version = 99");
  }
  const job = `${minion.dataDir}/jobs/${jidOf(1)}.job`;
  writeFileSync(job, "");
  const cases = [
    ...(isOnPostgres ? [] : [[master, `${master.dataDir}/store.sqlite`, newerStore]]),
    [master, `${master.root}/etc/saltbox/pki/master/link.key`, newerKey],
    [minion, `${minion.root}/etc/saltbox/pki/minion/link.key`, newerKey],
    [minion, `${minion.root}/etc/saltbox/pki/minion/link-master.pub`, newerKey],
    [minion, job, newerRecord],
  ];
  for (const [daemon, path, makeNewer] of cases) {
    const original = readFileSync(path);
    makeNewer(path);
    const newer = readFileSync(path);
    expect(await refusalOf(daemon)).toMatch(new RegExp(`${path}.* format 99, from a newer saltbox`));
    expect(readFileSync(path).equals(newer)).toBeTrue();
    writeFileSync(path, original);
  }
  await master.start();
  await minion.start();
  await expectPing(fleet, "web1");
});
