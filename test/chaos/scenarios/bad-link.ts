// A highstate of 1,000 files completes over a slow link that loses packets and is cut again and again. One file, and
// the return, are each too large to cross between two cuts.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { Fleet, until } from "../../support/fleet.ts";
import { Relay } from "../../support/relay.ts";
import { MB, megabytes, secondsSince } from "../load.ts";
import { Wire } from "../wire.ts";

const FILES = 1000;
/** The others are copied by one `file.recurse`. */
const MANAGED = 600;
const MINUTE = 60_000;

const STATES = `
{% set out = salt['environ.get']('HOST_DIR') ~ '/out' %}
{% for n in range(${MANAGED}) %}
{{ out }}/managed/{{ n }}:
  file.managed:
    - source: salt://managed/{{ n }}
    - makedirs: true
    {% if n % 4 == 0 %}
    - template: jinja
    {% endif %}
{% endfor %}
{{ out }}/tree:
  file.recurse:
    - source: salt://tree
{{ out }}/large:
  file.managed:
    - source: salt://large
report:
  cmd.run:
    - name: echo ran >> {{ out }}/runs; cat {{ out }}/large
`;

/** Text that differs for each label, and in each of its parts. */
const textOf = (label: string, bytes: number) =>
  Array.from({ length: Math.ceil(bytes / 44) }, (_, part) => Bun.SHA256.hash(`${label} ${part}`, "base64")).join("");

/** Each file's source, and what must come of it. Most have a few hundred bytes, and one in a hundred 30 kB. */
function filesOf(seed: number, largeBytes: number) {
  const files = Array.from({ length: FILES - 1 }, (_, n) => {
    const path = n < MANAGED ? `managed/${n}` : `tree/${n % 7}/${n}`;
    const text = `${textOf(`${seed} ${n}`, n % 100 === 1 ? 30_000 : n % 10 === 2 ? 3000 : 50 + (n % 400))}\n`;
    if (n >= MANAGED || n % 4 > 0) return { path, source: text, result: text };
    return {
      path,
      source: `{% from 'site.jinja' import site %}{{ site }} {{ grains.id }} ${text}`,
      result: `north edge ${text}`,
    };
  });
  const large = textOf(`${seed} large`, largeBytes);
  return [...files, { path: "large", source: large, result: large }];
}

/** Real packets: 300 ms and 2% loss each way, and a cut every minute. */
async function realLink(fleet: Fleet) {
  const wire = await Wire.lay({ delayMs: 300, lossPercent: 2 });
  const losses = () => fleet.minion("edge").process.stderr.length;
  const silence = (seconds: number) => () => wire.silence().then(() => Bun.sleep(seconds * 1000));
  async function reset() {
    const before = losses();
    await wire.reset();
    // A reset needs a packet to answer, and a quiet link has one only at each heartbeat.
    await Promise.race([until("the reset", () => losses() > before).catch(() => {}), Bun.sleep(6000)]);
  }
  // The long silence outlasts three heartbeats. TCP may ride out the short one.
  const kinds = Object.entries({ reset, "20 s of silence": silence(20), "8 s of silence": silence(8) });
  return {
    join: () => wire.join(fleet, "edge"),
    isDue: (cuts: number, elapsedMs: number) => elapsedMs > (cuts + 0.5) * MINUTE,
    async cut(cuts: number) {
      const [name, cut] = kinds[cuts % kinds.length];
      await cut();
      await wire.mend();
      return name;
    },
    carried: () => wire.carried(),
    [Symbol.asyncDispose]: () => wire[Symbol.asyncDispose](),
  };
}

/** Cuts come by bytes and not by time, so that they fall in the same places on any machine. */
async function relayedLink(fleet: Fleet) {
  const relay = await Relay.forLink(fleet);
  Object.assign(relay, { delayMs: 10, bytesPerSecond: 4 * MB });
  return {
    join: () => fleet.addMinion("edge", relay.ports).start(),
    isDue: (cuts: number) => relay.carried.up + relay.carried.down > (cuts + 1) * 0.8 * MB,
    async cut(cuts: number) {
      if (cuts % 3 === 1) relay.silence();
      else relay.cut();
      relay.allow();
      return cuts % 3 === 1 ? "silence" : "reset";
    },
    carried: async () => relay.carried,
    [Symbol.asyncDispose]: async () => relay[Symbol.dispose](),
  };
}

export default async ({ isShort, seed }) => {
  const files = filesOf(seed, isShort ? 1.7 * MB : 5 * MB);
  await using fleet = await Fleet.start({
    minions: [],
    master: isShort ? { heartbeat_interval: 0.5 } : {},
    files: {
      "salt/top.sls": "base: {'*': [edge]}",
      "salt/edge.sls": STATES,
      "salt/site.jinja": "{% set site = 'north' %}",
      ...Object.fromEntries(files.map(({ path, source }) => [`salt/${path}`, source])),
    },
  });
  await using link = await (isShort ? relayedLink : realLink)(fleet);
  await link.join();
  const { root, dataDir } = fleet.minion("edge");
  const holds = (folder: string, suffix: string) =>
    existsSync(folder) && readdirSync(folder).some((name) => name.endsWith(suffix));
  const stageNow = () => {
    if (holds(`${dataDir}/jobs`, ".return")) return "the return";
    return holds(`${root}/var/cache/saltbox/minion/files`, ".part") ? "the large file" : "the small files";
  };

  const start = performance.now();
  const run = fleet.startRun("-t", "300", "--out=json", "--static", "edge", "state.highstate");
  const stages: string[] = [];
  for (; run.child.exitCode === null; await Bun.sleep(isShort ? 5 : 200)) {
    const elapsedMs = performance.now() - start;
    assert(elapsedMs < (isShort ? 2 : 30) * MINUTE, `The run is stuck at ${stageNow()}.`);
    if (!link.isDue(stages.length, elapsedMs)) continue;
    const [at, stage] = [secondsSince(start), stageNow()];
    console.log(`At ${at}, in ${stage}: ${await link.cut(stages.length)}.`);
    stages.push(stage);
  }

  const { status, stdout, stderr } = await run.finished;
  const { up, down } = await link.carried();
  const served = files.reduce((sum, { source }) => sum + source.length, 0);
  console.log(`It ended after ${secondsSince(start)} and ${stages.length} cuts.`);
  console.log(`${megabytes(down)} came down for ${megabytes(served)} of files, and ${megabytes(up)} went up.`);
  assert.equal(status, 0, stderr + stdout.slice(Math.max(0, stdout.indexOf('"result": false'))).slice(0, 1000));
  const states = JSON.parse(stdout).edge;
  assert.equal(Object.keys(states).length, MANAGED + 3);
  assert(Object.values(states).at(-1).changes.stdout === files.at(-1).result, "The return arrived damaged.");
  for (const { path, result } of files) assert(readFileSync(`${root}/out/${path}`, "utf8") === result, path);
  assert.equal(readFileSync(`${root}/out/runs`, "utf8"), "ran\n");
  for (const stage of ["the large file", "the return"])
    assert(stages.filter((cut) => cut === stage).length >= 2, `Fewer than two cuts fell in ${stage}.`);
};
