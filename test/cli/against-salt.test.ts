// Every outputter against Salt's own, byte for byte, on generated data.
import { beforeAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { formatOutput } from "../../src/cli/output/index.ts";
import { repr } from "../../src/value/repr.ts";
import { dict, type Value } from "../../src/value/value.ts";
import { runProcess, Scratch } from "../support/binary.ts";
import { seededRandom } from "../support/random.ts";
import * as samples from "./samples.ts";

const SALT_BIN = process.env.SALT_BIN;
const SAMPLES_EACH = Number(process.env.SALTBOX_SAMPLES ?? 60);

const random = seededRandom(1);
const anyReturn = () => samples.byHost(random, () => samples.anyValue(random));
const indent = (): samples.Settings => (random.chance(0.5) ? {} : { output_indent: random.pick([-1, 0, 1, 3, 4]) });
const ids = () => ["web2", "Web3", samples.awkwardText(random)];
const states = () => samples.byHost(random, () => samples.stateReturn(random));

const kinds: Record<string, () => { outputter?: string; data: Value; settings?: samples.Settings }> = {
  nested: () => ({ data: random.chance(0.8) ? anyReturn() : samples.anyValue(random) }),
  json: () => ({ data: anyReturn(), settings: indent() }),
  yaml: () => ({ data: samples.byHost(random, () => samples.anyValue(random, true)), settings: indent() }),
  pprint: () => ({ data: random.chance(0.8) ? anyReturn() : samples.anyValue(random) }),
  txt: () => ({
    data: random.chance(0.8) ? samples.byHost(random, () => samples.anyValue(random, true)) : [anyReturn()],
  }),
  raw: () => ({ data: anyReturn() }),
  quiet: () => ({ data: anyReturn() }),
  newline_values_only: () => ({ data: random.chance(0.8) ? anyReturn() : ids() }),
  no_return: () => ({ data: samples.byHost(random, () => samples.awkwardText(random)) }),
  key: () => ({
    data: dict({
      minions_rejected: ids(),
      minions: new Map(ids().map((id) => [id, "ab:cd"])),
      minions_pre: [],
      [random.pick(["local", "minions_denied"])]: ids(),
    }),
  }),
  highstate: () => ({ data: states(), settings: samples.stateSettings(random) }),
  "highstate of an orchestration": () => ({
    outputter: "highstate",
    data: dict({ data: dict({ hub_master: samples.namesReturn(random) }), outputter: "highstate", retcode: 0 }),
  }),
  "highstate with compressed ids": () => ({
    outputter: "highstate",
    data: dict({ web1: samples.namesReturn(random) }),
    settings: { ...samples.stateSettings(random), state_compress_ids: true },
  }),
};

describe.skipIf(!SALT_BIN)(SALT_BIN ? "as Salt prints" : "as Salt prints (set SALT_BIN to run these)", () => {
  const cases = Object.entries(kinds).flatMap(([kind, make]) =>
    Array.from({ length: SAMPLES_EACH }, () => {
      const { outputter = kind, data, settings } = make();
      const colors = { force_color: random.chance(0.5), strip_colors: random.chance(0.7) };
      return { kind, outputter, data, settings: { ...settings, ...colors }, retcode: random.below(2) };
    }),
  );
  let expected: string[];

  beforeAll(async () => {
    using scratch = new Scratch();
    scratch.write("minion", `root_dir: ${scratch.root}\nid: web1\nenable_fqdns_grains: false\n`);
    const file = scratch.write("samples.json", JSON.stringify(cases.map((one) => ({ ...one, data: repr(one.data) }))));
    const call = [`${SALT_BIN}/salt-call`, "--local", "-c", scratch.root, "--out=json", "slsutil.renderer"];
    const run = await runProcess([...call, join(import.meta.dir, "salt-outputters.py"), `samples_file=${file}`]);
    if (run.status !== 0) throw new Error(run.stderr);
    expected = JSON.parse(run.stdout).local;
  }, 60_000);

  test.each(Object.keys(kinds))("%s", (kind) => {
    for (const [index, sample] of cases.entries()) {
      if (sample.kind !== kind) continue;
      const text = formatOutput(sample.data, samples.styleFor(sample.settings), sample);
      expect(text, `${JSON.stringify(sample.settings)} ${repr(sample.data).slice(0, 600)}`).toBe(expected[index]);
    }
  });
});
