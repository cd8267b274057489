// What single processes are and use, under the names that Salt has from psutil.
import { defineFunction } from "../../declare/function.ts";
import { userName } from "../../host/accounts.ts";
import { bootTime, bytesIn, memoryFacts } from "../../host/counters.ts";
import {
  allProcesses,
  descriptorsOf,
  findProcess,
  processLink,
  type RunningProcess,
} from "../../host/process-table.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure, Failure } from "../../value/failure.ts";
import { dict, Float, type Value } from "../../value/value.ts";
import { floats, intervalArg, sampleTwice } from "./sampling.ts";

const STATES = new Map([
  ["R", "running"],
  ["S", "sleeping"],
  ["D", "disk-sleep"],
  ["T", "stopped"],
  ["t", "tracing-stop"],
  ["Z", "zombie"],
  ["X", "dead"],
  ["I", "idle"],
  ["P", "parked"],
]);

const status = ({ state }: RunningProcess) => STATES.get(state) ?? state;
const username = ({ uid }: RunningProcess) => String(userName(uid));
const create_time = ({ secondsAfterBoot }: RunningProcess) => new Float(bootTime() + secondsAfterBoot);
const cpuSeconds = ({ cpu }: RunningProcess) => cpu.user + cpu.system;

const ATTRIBUTES = new Map<string, (found: RunningProcess) => Value>([
  ["cmdline", ({ argv }) => argv],
  ["cpu_num", ({ processor }) => processor],
  ["cpu_times", ({ cpu }) => Object.values(cpu).map((seconds) => new Float(seconds))],
  ["create_time", create_time],
  ["cwd", ({ pid }) => processLink(pid, "cwd") ?? null],
  ["exe", ({ pid }) => processLink(pid, "exe") ?? null],
  ["gids", ({ gids }) => gids],
  ["memory_info", ({ memory }) => Object.values(memory)],
  ["memory_percent", ({ memory }) => new Float((memory.rss / bytesIn(memoryFacts(), "MemTotal")) * 100)],
  ["name", ({ name }) => name],
  ["nice", ({ nice }) => nice],
  ["num_fds", ({ pid }) => descriptorsOf(pid).length],
  ["num_threads", ({ threads }) => threads],
  ["pid", ({ pid }) => pid],
  ["ppid", ({ parent }) => parent],
  ["status", status],
  ["uids", ({ uids }) => uids],
  ["username", username],
]);
const attributeList = [...ATTRIBUTES.keys()].join(", ");

export const proc_info = defineFunction({
  doc: "Facts about one process.",
  example: "2322 attrs='[pid, name]'",
  args: {
    pid: arg.integer("The process's id.", 1),
    attrs: arg.strings(`Which of ${attributeList}; by default, all.`).default([]),
  },
  run({ pid, attrs }) {
    const unknown = attrs.find((name) => !ATTRIBUTES.has(name));
    if (unknown !== undefined) throw new ArgumentFailure(`'${unknown}' is not one of ${attributeList}.`);
    const found = findProcess(pid);
    if (!found) throw new Failure(`There is no process ${pid}.`);
    const wanted = [...ATTRIBUTES].filter(([name]) => attrs.length === 0 || attrs.includes(name));
    return new Map(wanted.map(([name, read]) => [name, read(found)]));
  },
});

export const top = defineFunction({
  doc: "The processes that use the most processor time, the busiest first.",
  example: "10 1",
  args: { num_processes: arg.integer("How many to list.", 1).default(5), interval: intervalArg.default(3) },
  run({ num_processes, interval }) {
    const [before, after] = sampleTwice(interval, allProcesses);
    const earlier = new Map(before.map((found) => [found.pid, cpuSeconds(found)]));
    const spent = (found: RunningProcess) => cpuSeconds(found) - (earlier.get(found.pid) ?? 0);
    return after
      .sort((a, b) => spent(b) - spent(a))
      .slice(0, num_processes)
      .map((found) =>
        dict({
          cmd: found.argv.length > 0 ? found.argv : found.name,
          user: username(found),
          status: status(found),
          pid: found.pid,
          create_time: create_time(found),
          cpu: floats(Object.entries(found.cpu)),
          mem: dict(found.memory),
        }),
      );
  },
});
