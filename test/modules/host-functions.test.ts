// The functions that report on a host, reach out from it, signal its processes, rename it and stop it.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { hostname, totalmem, userInfo } from "node:os";
import { runSaltbox } from "../support/binary.ts";
import { until } from "../support/fleet.ts";
import { ROOT_START_MS, rootObstacle, ThrowawayRoot } from "../support/root.ts";
import { ScratchMinion } from "./scratch-minion.ts";

const minion = new ScratchMinion();
afterAll(() => minion[Symbol.dispose]());

const call = (name, ...positional) => minion.call(name, positional);
const number = expect.any(Number);

describe("figures", () => {
  test("memory, processors and counters", () => {
    expect(call("ps.total_physical_memory")).toBe(totalmem());
    expect(call("status.meminfo").MemTotal).toEqual({ value: String(totalmem() / 1024), unit: "kB" });
    const memory = call("ps.virtual_memory");
    expect(memory.used + memory.available).toBe(memory.total);
    expect(call("ps.cpu_percent", 0.02, true)).toHaveLength(call("ps.num_cpus"));
    expect(() => call("ps.cpu_percent", 5000)).toThrow("at most");
    expect(call("status.cpustats")).toMatchObject({ cpu: { idle: number }, btime: call("ps.boot_time") });
    expect(call("status.netdev").lo).toMatchObject({ iface: "lo", tx_compressed: 0 });
    expect(call("status.netstats").IpExt.InOctets).toEqual(number);
  });

  test("df and the system call agree on a file system's size", () => {
    const { total } = call("ps.disk_usage", "/");
    expect(call("status.diskusage", "/")).toEqual({ "/": { total, available: number } });
    expect(Number(call("disk.usage")["/"]["1K-blocks"])).toBe(Math.ceil(total / 1024));
    expect(call("disk.percent", "/")).toMatch(/^\d+%$/);
    expect(call("disk.percent", "/no/such/mount")).toEqual({});
    expect(() => call("disk.usage", "a; id")).toThrow("letters of");
  });

  test("the clock at an offset", () => {
    const shown = Date.parse(`${call("system.get_system_date_time", "-0530").replace(" ", "T")}-05:30`);
    expect(Math.abs(shown - Date.now())).toBeLessThan(600_000);
    expect(() => call("system.get_system_time", "noon")).toThrow("+0530");
    expect(call("system.get_computer_name")).toBe(hostname());
  });
});

test("a process is found by its command line and its user, and described", async () => {
  const mark = `${crypto.randomUUID()} ;$()`;
  await using child = Bun.spawn(["sleep", "600"], { argv0: mark });
  const { username } = userInfo();
  await until("the process to show", () => call("ps.pgrep", mark, username, true));
  expect(call("ps.pgrep", mark, username, true)).toEqual([child.pid]);
  expect(call("ps.pgrep", mark)).toBeNull();
  expect(call("ps.pgrep", mark, "no-such-user", true)).toBeNull();
  expect(call("status.procs")[child.pid]).toEqual({ user: username, cmd: `${mark} 600` });
  expect(call("status.pid", mark.slice(0, 36))).toBe(String(child.pid));
  expect(call("ps.psaux", mark.slice(0, 36))[2]).toBe("1 occurrence(s).");
  expect(call("ps.proc_info", child.pid, ["name", "ppid"])).toEqual({ name: "sleep", ppid: process.pid });
  expect(call("ps.top", 2, 0)).toMatchObject([{ mem: { rss: number } }, { cpu: { user: number } }]);
  expect(call("ps.kill_pid", child.pid)).toBe(true);
  await child.exited;
  expect(child.signalCode).toBe("SIGTERM");
  expect(() => call("ps.proc_info", child.pid)).toThrow("no process");
});

test("a listener and its connection are listed and reached", async () => {
  const socket = { data: () => undefined };
  using server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket });
  const { port } = server;
  using client = await Bun.connect({ hostname: "127.0.0.1", port, socket });
  const listening = call("network.netstat").find((row) => row["local-address"] === `127.0.0.1:${port}`);
  expect(listening).toMatchObject({ proto: "tcp", state: "LISTEN", "remote-address": "0.0.0.0:*" });
  expect(listening.program).toStartWith(`${process.pid}/`);
  expect(Object.values(call("network.active_tcp"))).toContainEqual({
    local_addr: "127.0.0.1",
    local_port: client.localPort,
    remote_addr: "127.0.0.1",
    remote_port: port,
  });
  expect(await separately("network.connect", "127.0.0.1", String(port))).toMatchObject({ result: true });
  // The client's own port is taken, and nothing listens on it.
  expect(await separately("network.connect", "127.0.0.1", String(client.localPort))).toMatchObject({ result: false });
});

/** In a process of its own, which leaves this one free to answer. Programs in `bin` come first. */
async function separately(...words) {
  minion.write("etc/minion", `id: web1\nroot_dir: ${minion.path("var")}\n`);
  const env = { PATH: `${minion.path("bin")}:${process.env.PATH}` };
  const { stdout, stderr } = await runSaltbox(["call", "--local", "-c", minion.path("etc"), "--out=json", ...words], {
    env,
  });
  if (stdout === "") throw new Error(stderr);
  return JSON.parse(stdout).local;
}

test("the output of ping, w and blkid is read", async () => {
  const stub = (name, script) => minion.write(`bin/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
  stub("ping", `printf '[%s]' "$@"`);
  expect(await separately("network.ping", "127.0.0.1", "2")).toBe("[-W][2][-c][4][127.0.0.1]");
  expect(() => call("network.ping", "-V")).toThrow("dash");
  stub(
    "w",
    `echo up; echo 'USER     TTY      FROM   LOGIN@   IDLE   JCPU   PCPU WHAT'
    echo 'ann      pts/0    ::1    09:00    1.00s  0.02s  0.01s vi a b'`,
  );
  expect(await separately("status.w")).toEqual([
    { user: "ann", tty: "pts/0", login: "09:00", idle: "1.00s", jcpu: "0.02s", pcpu: "0.01s", what: "vi a b" },
  ]);
  stub("blkid", String.raw`printf '%s\n' '/dev/vdz: LABEL="a \"b\"" TYPE="ext4"'`);
  expect(await separately("disk.blkid")).toEqual({ "/dev/vdz": { LABEL: 'a "b"', TYPE: "ext4" } });
});

test("name servers and mail servers come from DNS", async () => {
  const target = [4, ...Buffer.from("host"), 4, ...Buffer.from("test"), 0];
  const recordData = { 1: [127, 0, 0, 9], 2: target, 15: [0, 10, ...target] };
  const server = await Bun.udpSocket({
    hostname: "127.0.0.1",
    socket: {
      data(socket, request, port, address) {
        const question = request.subarray(12, request.indexOf(0, 12) + 5);
        const type = question.at(-3);
        const header = [request[0], request[1], 0x81, 0x80, 0, 1, 0, 1, 0, 0, 0, 0];
        const answer = [0xc0, 12, 0, type, 0, 1, 0, 0, 0, 60, 0, recordData[type].length, ...recordData[type]];
        socket.send(Buffer.from([...header, ...question, ...answer]), port, address);
      },
    },
  });
  const ask = (name, ...words) => separately(name, "example.test", `nameserver=127.0.0.1:${server.port}`, ...words);
  try {
    expect(await ask("dnsutil.NS")).toEqual(["127.0.0.9"]);
    expect(await ask("dig.NS", "resolve=False")).toEqual(["host.test."]);
    expect(await ask("dnsutil.MX")).toEqual([["10", "host.test."]]);
  } finally {
    server.close();
  }
});

test("hosts files and addresses are checked as text", () => {
  const file = minion.write("hosts", "\ufeff# all\r\n127.0.0.1 a # one\r\n \r\n127.0.0.1 b");
  expect(call("dnsutil.parse_hosts", file)).toEqual({ "127.0.0.1": ["a", "b"] });
  const texts = ["10.0.0.1", "10.0.0.0/8", "::1/128", "10.0.0.0/0", "10.0.0.0/255.0.0.0", "10.0.0.256", 7];
  expect(texts.filter((text) => call("dnsutil.check_ip", text))).toEqual(texts.slice(0, 3));
});

describe.skipIf(Boolean(rootObstacle))(`in a throwaway root ${rootObstacle ?? ""}`, () => {
  let root: ThrowawayRoot;
  beforeAll(async () => {
    root = await ThrowawayRoot.start();
  }, ROOT_START_MS);
  afterAll(() => root?.[Symbol.asyncDispose]());

  test("pkill signals what matches, and never itself or everything", async () => {
    const pid = Number(root.sh("sleep 7654 >/dev/null 2>&1 & echo $!"));
    await until("the process to show", () => root.exec(["pgrep", "-fx", "sleep 7654"]).status === 0);
    expect(root.call("ps.pkill", ["sleep 7654"], { full: true })).toEqual({ killed: [pid] });
    expect(() => root.call("ps.pkill", [""], { signal: 0 })).toThrow("blank");
    expect(() => root.call("ps.kill_pid", [-1, 0])).toThrow("from 1");
  });

  test("mod_hostname renames the host and its entry", () => {
    root.sh("hostname web1");
    root.write("/etc/hosts", "127.0.0.1  localhost web1 web10 # web1\n");
    root.write("/etc/sysconfig/network", 'HOSTNAME="web1"\n');
    expect(root.call("network.mod_hostname", ["db2"])).toBe(true);
    expect(root.sh("hostname; cat /etc/hostname /etc/hosts /etc/sysconfig/network")).toBe(
      'db2\ndb2\n127.0.0.1  localhost db2 web10 # web1\nHOSTNAME="db2"',
    );
    for (const name of ["-F", "a;b", "$(id)", "a\nb"]) {
      expect(() => root.call("network.mod_hostname", [name])).toThrow("letters");
    }
  });

  test("the shutdown programs outlive the call, and a later time is scheduled at once", async () => {
    const stub = `#!/bin/sh\necho "$(basename "$0")" "$@" | tee -a /run/asked\n`;
    for (const name of ["shutdown", "poweroff", "halt"]) root.write(`/usr/local/sbin/${name}`, stub, 0o755);
    expect(root.call("system.reboot", [5])).toBe("shutdown -r 5");
    expect(() => root.call("system.shutdown", ["-c"])).toThrow("dash");
    for (const name of ["reboot", "shutdown", "poweroff", "halt"]) expect(root.call(`system.${name}`)).toBe("");
    const asked = () => root.sh("sort /run/asked").split("\n");
    await until("the programs to run", () => asked().length === 5);
    expect(asked()).toEqual(["halt", "poweroff", "shutdown -h now", "shutdown -r 5", "shutdown -r now"]);
  });
});
