// Authorized keys and known hosts, against real accounts and a real sshd on the container's loopback.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { parseLine, withKeys } from "../../../src/modules/ssh/authorized.ts";
import { seededRandom } from "../../support/random.ts";
import { ROOT_START_MS, rootObstacle, type ThrowawayRoot } from "../../support/root.ts";
import { expectConvergence, expectRefusal } from "../convergence.ts";
import { startRoot, titled } from "./image.ts";

const enc = "ssh-ed25519";
const keyOf = (fill: string) => btoa(`\0\0\0\x0b${enc}\0\0\0\x20${fill.repeat(32)}`);
const [A, B, C] = [keyOf("a"), keyOf("b"), keyOf("c")];

test("a key's line reads back as it was written", () => {
  const random = seededRandom(7);
  const some = (items: string[]) => items.filter(() => random.chance(0.5));
  for (let round = 0; round < 200; round++) {
    const options = some(["no-pty", 'from="a,b"', `command="echo \\"ssh-rsa ${B}\\" x"`, "restrict"]);
    const entry = { key: A, enc, options, comment: some(["ssh-rsa", B, '"', "é"]).join(" ") };
    expect(withKeys([], [entry]).lines.map(parseLine)).toEqual([entry]);
  }
});

describe.skipIf(Boolean(rootObstacle))(titled("SSH keys"), () => {
  let host: ThrowawayRoot;
  beforeAll(async () => {
    host = await startRoot();
    host.sh("useradd -m alice; useradd -m bob; mkdir -p /run/sshd");
    host.sh("/usr/sbin/sshd -p 2222 -o ListenAddress=127.0.0.1; until [ -s /run/sshd.pid ]; do sleep 0.05; done");
  }, ROOT_START_MS);
  afterAll(() => host?.[Symbol.asyncDispose]());

  const user = "alice";

  test("keys are added, managed and removed, and other lines stay", () => {
    expectConvergence(host, "ssh_auth.present", { name: A, user, enc }, { reported: { [A]: "New" } });
    expect(host.sh("cd ~alice; stat -c '%a %U' .ssh .ssh/authorized_keys")).toBe("700 alice\n600 alice");
    host.sh(`printf '# note\\r\\n${enc} ${B}' >>~alice/.ssh/authorized_keys`);
    const ssh_keys = [`no-pty ${enc} ${A} two words`, C];
    const reported = { [A]: "Updated", [B]: "Key removed", [C]: "New" };
    expectConvergence(host, "ssh_auth.manage", { user, enc, ssh_keys }, { reported });
    host.write("/srv/salt/c.pub", `\ufeff${enc} ${C} c\r\n`);
    const fromFile = { name: "c", user, source: "salt://c.pub" };
    expectConvergence(host, "ssh_auth.absent", fromFile, { reported: { c: "Removed" } });
    expect(host.sh("cat ~alice/.ssh/authorized_keys")).toBe(`${ssh_keys[0]}\n# note`);
  });

  test("a key cannot bring a second line", () => {
    expectRefusal(host, "ssh_auth.present", { name: B, user, comment: `x\n${enc} ${C}` }, "one line");
  });

  test("a user's link is followed only to that user's own folders", () => {
    const args = { name: A, user: "bob", enc };
    const asBob = (script: string) => host.sh(`su bob -c 'cd; rm -rf .ssh; ${script}'`);
    for (const script of [
      "ln -s /root .ssh",
      "ln -s /etc/new .ssh",
      "mkdir .ssh; ln -s /etc/shadow .ssh/authorized_keys",
    ]) {
      asBob(script);
      expectRefusal(host, "ssh_auth.present", args, "symbolic link");
    }
    asBob("mkdir dotfiles; ln -s dotfiles .ssh");
    expect(host.state("ssh_auth.present", args).result).toBe(true);
    expect(host.sh("cat ~bob/dotfiles/authorized_keys")).toContain(A);
  });

  test("a given host key is stored under a hash that ssh finds", () => {
    const name = "git.example";
    const added = { old: null, new: [{ hostname: name, enc, key: A }] };
    expectConvergence(host, "ssh_known_hosts.present", { name, user, enc, key: A }, { reported: added });
    expect(host.sh(`ssh-keygen -F ${name} -f ~alice/.ssh/known_hosts | tail -n 1`)).toMatch(/^\|1\|\S+ ssh-ed25519 /);
    const removed = { old: [expect.objectContaining({ key: A })], new: null };
    expectConvergence(host, "ssh_known_hosts.absent", { name, user }, { reported: removed });
  });

  test("a placeholder for a host key is stored with a warning, and a second line is refused", () => {
    const args = { name: "sample.example", user, enc, key: "PUBLICKEY", fingerprint: "aa:bb" };
    const stored = host.state("ssh_known_hosts.present", args);
    expect(stored).toMatchObject({ result: true, warnings: [expect.stringContaining("not valid base64")] });
    expect(host.state("ssh_known_hosts.present", args).changes).toEqual({});
    const mismatched = host.state("ssh_known_hosts.present", { ...args, key: A });
    expect(mismatched).toMatchObject({ result: true, warnings: [expect.stringContaining("'fingerprint'")] });
    expectRefusal(host, "ssh_known_hosts.present", { ...args, key: `${A}\n* ${enc} ${A}` }, "one word");
  });

  test("a scan stores only the key that the fingerprint vouches for", () => {
    const server = { name: "127.0.0.1", port: 2222 };
    expectRefusal(host, "ssh_known_hosts.present", { ...server, fingerprint: "aa:bb" }, "fingerprint");
    const fingerprint = host.sh("ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub | cut -d' ' -f2");
    const { changes } = host.state("ssh_known_hosts.present", { ...server, fingerprint });
    expect(changes.new).toEqual([expect.objectContaining({ enc })]);
    expect(host.sh("su alice -c \"ssh-keygen -F '[127.0.0.1]:2222' -f /etc/ssh/ssh_known_hosts\"")).toContain(enc);
    expectRefusal(host, "ssh_known_hosts.present", { name: "-f/etc/hosts" }, "'name' must be");
  });

  test("functions describe key pairs", () => {
    host.sh("mkdir -p /root/.ssh; ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519");
    expect(host.call("ssh.key_is_encrypted", ["/root/.ssh/id_ed25519"])).toBe(false);
    expect(host.call("ssh.user_keys", [], { prvfile: false })).toEqual({
      root: { "id_ed25519.pub": host.sh("cat /root/.ssh/id_ed25519.pub") },
    });
    expect(Object.keys(host.call("ssh.host_keys", [], { private: false }))).toEqual([
      "ecdsa.pub",
      "ed25519.pub",
      "rsa.pub",
    ]);
  });
});
