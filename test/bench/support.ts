// Set-ups that several benchmarks share.
import { readFileSync } from "node:fs";
import { type Scratch, saltbox } from "../support/binary.ts";
import type { Fleet } from "../support/fleet.ts";

export const numbers = (count: number) => Array.from({ length: count }, (_, index) => index);

export const hostNames = (count: number) => numbers(count).map((n) => `web${n + 1}`);

/** What a command printed with `--out-indent=-1`, a line for each host, as one object. */
export const byHost = (stdout: string) =>
  Object.assign(
    {},
    ...stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  );

/** `saltbox run`, with the output that `byHost` reads. */
export const onFleet = (fleet: Fleet, ...words: string[]) => [
  ...saltbox,
  ...["run", "-c", fleet.master.configDir, "--out=json", "--out-indent=-1", ...words],
];

/** State `n` prints `n`. */
export const echoStates = (count: number) => `
{% for n in range(${count}) %}
echo-{{ n }}:
  cmd.run:
    - name: echo {{ n }}
{% endfor %}
`;

/** The command that runs a function on the fleet's minion. */
export const onMinion = (fleet: Fleet, ...words: string[]) => [
  ...saltbox,
  ...["run", "-c", fleet.master.configDir, "--out=json", "web1", ...words],
];

/** Writes a masterless configuration that suits Salt as well, and gives the arguments that call with it. */
export function localCall(scratch: Scratch, name: string, fileRoot: string): string[] {
  const settings = {
    id: "web1",
    root_dir: scratch.path(name),
    file_client: "local",
    // Salt would otherwise wait for DNS at every start.
    enable_fqdns_grains: false,
    file_roots: { base: [fileRoot] },
    pillar_roots: { base: [scratch.path("pillar")] },
  };
  scratch.write(`${name}/etc/minion`, JSON.stringify(settings));
  return ["--local", "-c", scratch.path(name, "etc"), "--out=json"];
}

export const numberIn = (path: string, field: string) =>
  Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(readFileSync(path, "utf8"))[1]);

export const megabytes = (pid: number, field: string) => numberIn(`/proc/${pid}/smaps_rollup`, field) / 1024;

/** JSON data as a Value, with a Map for each object. */
export const asValue = (data) =>
  JSON.parse(JSON.stringify(data), (_, value) =>
    value?.constructor === Object ? new Map(Object.entries(value)) : value,
  );
