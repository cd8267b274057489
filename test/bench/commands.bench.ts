// The least that an operator can wait.
import { deepStrictEqual, strictEqual } from "node:assert";
import { saltbox } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";
import { Ansible } from "./ansible.ts";
import { compileEmptyProgram } from "./empty-program.ts";
import { race } from "./measure.ts";
import type { Report } from "./report.ts";
import { SALT_BIN, SaltFleet } from "./salt-fleet.ts";
import { byHost, hostNames, localCall, onFleet } from "./support.ts";

const HOSTS = hostNames(10);
const ROUNDS = 45;
const SALT_ROUNDS = 9;

export const title = "short commands, as whole processes";

export async function run(report: Report) {
  await using fleet = await Fleet.start({ minions: HOSTS });
  await using salt = await SaltFleet.start(HOSTS);
  const ansible = Ansible.find(fleet.scratch, HOSTS, report);
  const empty = await compileEmptyProgram(fleet.scratch);
  const silent = (...argv: string[]) => ({ argv, check: (stdout: string) => strictEqual(stdout, "") });

  async function remote(work: string, target: number, hosts: string[], words: string[], answer, module, floor) {
    const check = (stdout) => deepStrictEqual(byHost(stdout), Object.fromEntries(hosts.map((id) => [id, answer])));
    const job = [hosts.length === 1 ? hosts[0] : "*", ...words];
    const figures = await race(ROUNDS, {
      saltbox: { argv: onFleet(fleet, ...job), check },
      salt: salt && { argv: salt.argv(...job), check, rounds: SALT_ROUNDS },
      ansible: ansible?.adHoc(hosts, ...module),
      floor,
    });
    report.comparison({ work, unit: "ms", figures, target });
  }

  await remote("`test.ping`, 1 minion", 30, ["web1"], ["test.ping"], true, ["-m", "ping"], silent(empty));
  await remote("`test.ping`, 10 minions", 30, HOSTS, ["test.ping"], true, ["-m", "ping"], silent(empty));
  const shells = silent("/bin/sh", "-c", `"$0"; ${"/bin/bash -c true & ".repeat(HOSTS.length)}wait`, empty);
  await remote(
    "`cmd.run true`, 10 minions",
    15,
    HOSTS,
    ["cmd.run", "cmd='true'"],
    "",
    ["-m", "shell", "-a", "true"],
    shells,
  );

  const words = (name: string) => [...localCall(fleet.scratch, name, fleet.scratch.path("salt")), "test.ping"];
  const check = (stdout: string) => deepStrictEqual(JSON.parse(stdout), { local: true });
  const figures = await race(ROUNDS, {
    saltbox: { argv: [...saltbox, "call", ...words("local")], check },
    salt: salt && { argv: [`${SALT_BIN}/salt-call`, ...words("salt-local")], check, rounds: SALT_ROUNDS },
    floor: silent(empty),
  });
  report.comparison({ work: "`call --local test.ping`", unit: "ms", figures, target: 15 });
}
