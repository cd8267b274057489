// ansible-core as a second peer, over its local connection.
import { match, strictEqual } from "node:assert";
import type { Scratch } from "../support/binary.ts";
import { type Contender, compare } from "./measure.ts";
import type { Report } from "./report.ts";
import { SALT_BIN } from "./salt-fleet.ts";
import { numbers } from "./support.ts";

/** A thousand tasks would take many minutes. */
const SAMPLE_TASKS = 15;

export class Ansible {
  private readonly env;

  private constructor(
    private readonly scratch: Scratch,
    hosts: readonly string[],
  ) {
    const home = scratch.path("ansible");
    const local = "ansible_connection=local ansible_python_interpreter=/usr/bin/python3 ansible_pipelining=true";
    const inventory = scratch.write("ansible/hosts", hosts.map((host) => `${host} ${local}\n`).join(""));
    const settings = { inventory, home, local_tmp: `${home}/local`, remote_tmp: `${home}/remote`, forks: hosts.length };
    const lines = Object.entries(settings).map(([key, value]) => `${key} = ${value}\n`);
    this.env = {
      ANSIBLE_CONFIG: scratch.write("ansible/ansible.cfg", `[defaults]\n${lines.join("")}`),
      LC_ALL: "C.UTF-8",
    };
  }

  /** Gives nothing in a run without peers, or where it is not installed. */
  static find(scratch: Scratch, hosts: readonly string[], report: Report) {
    if (!SALT_BIN) return undefined;
    if (Bun.which("ansible-playbook")) return new Ansible(scratch, hosts);
    report.note("Ansible is skipped: install ansible-core.");
  }

  /** One module on these hosts. */
  adHoc(hosts: readonly string[], ...words: string[]): Contender {
    const check = (stdout: string) => strictEqual(stdout.match(/^\w+ \| (SUCCESS|CHANGED)/gm).length, hosts.length);
    return { argv: ["ansible", hosts.join(), ...words], env: this.env, check, rounds: 3 };
  }

  /** What a play of `count` tasks would take, in milliseconds, from the times of a short play and an empty one. */
  async estimate(count: number, task: (n: number) => object, changes: boolean) {
    const [empty, sample] = await compare(1, [
      this.play([], false),
      this.play(numbers(SAMPLE_TASKS).map(task), changes),
    ]);
    return { estimate: empty.median + ((sample.median - empty.median) * count) / SAMPLE_TASKS, from: SAMPLE_TASKS };
  }

  private play(tasks: readonly object[], changes: boolean): Contender {
    const play = JSON.stringify([{ hosts: "all", gather_facts: false, tasks }]);
    const recap = new RegExp(tasks.length ? `ok=${tasks.length} +changed=${changes ? tasks.length : 0} ` : "RECAP");
    const argv = ["ansible-playbook", this.scratch.write(`ansible/play${tasks.length}.yml`, play)];
    return { argv, env: this.env, timeoutMs: 300_000, check: (stdout) => match(stdout, recap) };
  }
}
