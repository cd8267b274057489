// Putting load on a master, and measuring what it costs.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isFinal } from "../../src/store/records.ts";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { MasterClient } from "../../src/wire/master-client.ts";
import type { Fleet } from "../support/fleet.ts";
import { TestMinion } from "../support/peer.ts";

export const MB = 1_000_000;
export const megabytes = (bytes) => `${(bytes / MB).toFixed(1)} MB`;
export const secondsSince = (start) => `${((performance.now() - start) / 1000).toFixed(1)} s`;
export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
export const names = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

const memoryField = (pid, name) =>
  Number(new RegExp(`${name}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024;

export const residentBytes = ({ pid }) => memoryField(pid, "VmRSS");
export const descriptorCount = ({ pid }) => readdirSync(`/proc/${pid}/fd`).length;

/** Empty for a process that has gone. */
export function procFile(pid: number | string, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

/** Children of the daemons that have ended and have not been waited for. */
export function zombiesOf(daemons): string[] {
  const pids = daemons.map(({ process }) => String(process.pid));
  return readdirSync("/proc").filter((pid) => pids.includes(/\) Z (\d+)/.exec(procFile(pid, "stat"))?.[1]));
}

/** Gives a function that says how far the process has risen above its present size, at its highest. */
export function watchGrowth({ pid }) {
  // This resets the kernel's high-water mark.
  writeFileSync(`/proc/${pid}/clear_refs`, "5");
  const before = memoryField(pid, "VmRSS");
  return () => memoryField(pid, "VmHWM") - before;
}

/** Calls `work` with each number below `count`, `width` at a time. */
export async function repeat(count, width, work) {
  let next = 0;
  async function lane() {
    while (next < count) await work(next++);
  }
  await Promise.all(Array.from({ length: width }, lane));
}

/** Light minions that keep no record of what they were sent. */
export class Crowd implements Disposable {
  readonly minions = new Map<string, TestMinion>();

  static async join(fleet: Fleet, ids, answer = undefined) {
    const crowd = new Crowd();
    await repeat(ids.length, 50, async (index) => {
      const minion = await TestMinion.join(fleet.ports, ids[index], { answer });
      minion.received.push = () => 0;
      crowd.minions.set(minion.id, minion);
    });
    return crowd;
  }

  [Symbol.dispose]() {
    for (const minion of this.minions.values()) minion.close();
  }
}

/** Runs jobs over the master's local socket, without a process for each. */
export class Operator extends MasterClient {
  static async of(fleet: Fleet) {
    const operator = new Operator(dirname(fleet.master.socketPath));
    await operator.call("ping", undefined);
    return operator;
  }

  async submit(target, fun, ...arg) {
    const job = { target, targetType: "glob", fun, requestId: crypto.randomUUID(), user: "chaos", timeoutMs: 5000 };
    return (await this.call("jobs.submit", job, { body: encode(dict({ arg })) })).result.jid;
  }

  /** Waits for the job to end, and gives each host's record with the size of its return. */
  async outcomes(jid) {
    const records = [];
    const onItem = ({ hosts = [] }, body) => {
      for (const host of hosts.filter(isFinal)) records.push({ ...host, bytes: body.length });
    };
    await this.call("jobs.watch", { jid }, { onItem });
    return records;
  }

  /** Waits for the job to end, and counts its hosts by status. */
  async run(target, fun, ...arg) {
    const counts = {};
    for (const { status } of await this.outcomes(await this.submit(target, fun, ...arg)))
      counts[status] = (counts[status] ?? 0) + 1;
    return counts;
  }
}

/** Repeats a whole `saltbox` command before `work`, and for as long as that takes. Each run must succeed. */
export async function timeDuring(work, command) {
  async function timeOne() {
    const start = performance.now();
    const { status, stdout, stderr } = await command();
    if (status !== 0) throw new Error(`A command failed:\n${stdout}${stderr}`);
    return Math.round(performance.now() - start);
  }
  const quietMs = median([await timeOne(), await timeOne(), await timeOne()]);
  const times = [];
  let isOver = false;
  async function measure() {
    do times.push(await Bun.sleep(100).then(timeOne));
    while (!isOver);
  }
  await Promise.all([measure(), work().finally(() => (isOver = true))]);
  const text = `median ${median(times)} ms and worst ${Math.max(...times)} ms of ${times.length}; ${quietMs} ms before`;
  return { addedMs: median(times) - quietMs, text };
}
