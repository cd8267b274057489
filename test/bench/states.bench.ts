// Long state runs through master and minion.
import { strictEqual } from "node:assert";
import { Fleet } from "../support/fleet.ts";
import { Ansible } from "./ansible.ts";
import { race } from "./measure.ts";
import type { Report } from "./report.ts";
import { SaltFleet } from "./salt-fleet.ts";
import { byHost, echoStates, numbers, onFleet } from "./support.ts";
import { checkEchoes, checkUnchangedFiles, layOutManagedFiles } from "./workloads.ts";

const COMMANDS = 1023;
const FILES = 1000;
const ROUNDS = 9;
const SALT_ROUNDS = 3;

/** Debian's sh starts each with vfork, and all write to one pipe, so the loop costs next to nothing. */
const BARE_LOOP = `n=0; while [ $n -lt ${COMMANDS} ]; do "$0" -c "echo $n"; n=$((n + 1)); done`;

export const title = "long state runs through master and minion, as whole processes";

export async function run(report: Report) {
  const files = { "salt/echoes.sls": echoStates(COMMANDS) };
  await using fleet = await Fleet.start({ files });
  await using salt = await SaltFleet.start(["web1"], files);
  const ansible = Ansible.find(fleet.scratch, ["web1"], report);

  function apply(sls: string, checkResults, floor) {
    const check = (stdout: string) => checkResults(byHost(stdout).web1);
    // With its default of 5 s, Salt would break off to ask whether the job is still running.
    const words = ["-t", "120", "web1", "state.apply", sls];
    return race(ROUNDS, {
      saltbox: { argv: onFleet(fleet, ...words), check },
      salt: salt && { argv: salt.argv(...words), check, rounds: SALT_ROUNDS, timeoutMs: 180_000 },
      floor,
    });
  }

  const echo = (n: number) => ({ shell: `echo ${n}`, register: "ran", failed_when: `ran.stdout != "${n}"` });
  report.comparison({
    work: "1,023 `cmd.run` states",
    unit: "ms",
    target: 3,
    floorTarget: 1.15,
    figures: {
      ...(await apply("echoes", (results) => checkEchoes(results, COMMANDS), await bareLoop(fleet))),
      ansible: await ansible?.estimate(COMMANDS, echo, true),
    },
  });

  for (const side of salt ? [fleet, salt] : [fleet]) layOutManagedFiles(side.scratch, "files", FILES);
  const pair = (n: number) => ["salt/sources", "out"].map((folder) => fleet.scratch.path(folder, `${n}.conf`));
  const copy = (n: number) => ({ copy: { src: pair(n)[0], dest: pair(n)[1], mode: "0644" } });
  const hashing = {
    argv: ["sha256sum", ...numbers(FILES).flatMap(pair)],
    check: (stdout: string) => strictEqual(new Set(stdout.match(/^\w{64}/gm)).size, FILES),
  };
  report.comparison({
    work: "1,000 unchanged `file.managed` states",
    unit: "ms",
    target: 50,
    figures: {
      ...(await apply("files", (results) => checkUnchangedFiles(results, FILES), hashing)),
      ansible: await ansible?.estimate(FILES, copy, false),
    },
  });
}

async function bareLoop(fleet: Fleet) {
  const { web1: shell } = await fleet.results("web1", "cmd.run", 'echo "$0"');
  // The locale changes what a shell costs to start, so the loop gets the variables that the states' commands get.
  const { web1: listing } = await fleet.results("web1", "cmd.run", "env");
  return {
    argv: ["/bin/sh", "-c", BARE_LOOP, shell],
    env: Object.fromEntries(Array.from(listing.matchAll(/^(L\w+)=(.*)$/gm), ([, name, value]) => [name, value])),
    check: (stdout: string) => strictEqual(stdout, `${numbers(COMMANDS).join("\n")}\n`),
  };
}
