// Real accounts and the real PAM, in a throwaway system.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { until } from "../support/fleet.ts";
import { ROOT_START_MS, rootObstacle, ThrowawayRoot } from "../support/root.ts";

const PASSWORD = "cörrect horse";
const USERS = ["alice", "carol", "locked", "expired", "aged", "stranger"];

const masterWith = (service) =>
  JSON.stringify({
    interface: "127.0.0.1",
    auto_accept: true,
    rest_cherrypy: { host: "127.0.0.1", port: 8000 },
    "auth.pam.service": service,
    external_auth: {
      pam: { alice: [".*"], "ops%": ["test.ping"], locked: [".*"], expired: [".*"], aged: [".*"], open: [".*"] },
    },
  });

describe.skipIf(rootObstacle !== undefined)(`PAM${rootObstacle ? ` (${rootObstacle})` : ""}`, () => {
  let root: ThrowawayRoot;
  const log = () => root.sh("cat /tmp/master.log");
  const words = (user, fun) =>
    `saltbox run --url=http://127.0.0.1:8000 -a pam --username=${user} --out=txt web1 ${fun}`;
  const runAs = (user, password, fun = "test.ping") => root.exec(words(user, fun).split(" "), `${password}\n`);

  beforeAll(async () => {
    root = await ThrowawayRoot.start();
    root.write("/etc/saltbox/master", masterWith(undefined));
    root.write("/etc/saltbox/minion", "id: web1\nmaster: 127.0.0.1\n");
    root.sh(`for user in ${USERS.join(" ")}; do useradd $user; echo "$user:${PASSWORD}" | chpasswd; done
      groupadd ops; usermod -aG ops carol
      usermod -L locked; usermod -e 2001-01-01 expired; chage -d 0 aged; useradd open; passwd -d open
      setsid sh -c 'echo $$ >/tmp/master.pid; exec saltbox master' >/tmp/master.log 2>&1 &
      setsid saltbox minion >/tmp/minion.log 2>&1 &`);
    await until(log, () => log().includes("Minion connected"));
  }, ROOT_START_MS);
  afterAll(() => root[Symbol.asyncDispose]());

  test("an account logs in with its password", () => {
    expect(runAs("alice", PASSWORD, "cmd.run whoami")).toEqual({ status: 0, stdout: "web1: root\n", stderr: "" });
    expect(log()).not.toContain(PASSWORD);
  });

  test("a group's members have its rights, and no more", () => {
    expect(runAs("carol", PASSWORD).stdout).toBe("web1: True\n");
    expect(runAs("carol", PASSWORD, "cmd.run whoami").stderr).toContain("carol may not run cmd.run");
  });

  test("a locked, expired, aged, passwordless, unknown or unlisted account does not, nor a wrong password", () => {
    const attempts = [...USERS.slice(2), "open", "nobody-here"].map((user) => [user, PASSWORD]);
    attempts.push(["alice", "wrong"]);
    // Side by side, since PAM pauses after each.
    const script = attempts.map(
      ([user, password]) => `(echo '${password}' | ${words(user, "test.ping")} 2>&1 | cat) &`,
    );
    const said = root.sh(`${script.join("\n")}\nwait`).split("\n");
    expect(said).toEqual(attempts.map(() => "saltbox run: The login was refused."));
    expect(log().match(/PAM refused an account/g)).toHaveLength(2);
  });

  test("the configuration chooses the service", async () => {
    root.write("/etc/pam.d/closed", "auth required pam_unix.so\naccount required pam_deny.so\n");
    root.write("/etc/saltbox/master", masterWith("closed"));
    root.sh("kill -HUP $(cat /tmp/master.pid)");
    await until("the service to change", () => runAs("alice", PASSWORD).status === 1);
    expect(log()).toContain("service=closed");
  });
});
