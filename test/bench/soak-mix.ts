// One round of a soak: the work of a fleet, with every answer checked.
import { deepStrictEqual, strictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { isFinal } from "../../src/store/records.ts";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { names, type Operator } from "../chaos/load.ts";
import { type Fleet, until } from "../support/fleet.ts";
import { stateReturn } from "./state-return.ts";
import { numbers } from "./support.ts";
import type { Swarm } from "./swarm.ts";

export const SIMULATED = names("sim", 1000);
export const REAL = names("web", 10);
/** What the simulated minions answer to `state.apply`. */
export const LARGE_RETURN = stateReturn(284_000);

const UNCHANGED_FILES = 20;
const SLICE = 20;
/** The others keep their links throughout. */
const UNSTEADY_SLICES = 5;

export const FILES = {
  "pillar/top.sls": "base: {'*': [site]}",
  "pillar/site.sls": "owner: {{ grains.id }}",
  "salt/fixed.conf": "fixed\n",
  "salt/site.sls": `
{% set folder = opts.root_dir ~ "/site" %}
{{ folder }}/release:
  file.managed: [source: salt://release.j2, template: jinja, makedirs: true]
{% for n in range(${UNCHANGED_FILES}) %}
{{ folder }}/{{ n }}.conf:
  file.managed: [source: salt://fixed.conf]
{% endfor %}
echo reloaded:
  cmd.run: [onchanges: [file: {{ folder }}/release]]
`,
};

const each = (ids, answerOf) => Object.fromEntries(ids.map((id) => [id, answerOf(id)]));
const simulated = (isChosen) => SIMULATED.filter((_, number) => isChosen(number));
/** Each round takes the next few, so that all have their turn. */
const sliceOf = (round) => simulated((number) => Math.floor(number / SLICE) === round % (SIMULATED.length / SLICE));

export class Mix {
  /** How many returns the jobs so far have had. */
  returns = 0;
  /** The jobs with large returns, oldest first. */
  readonly largeJids: string[] = [];

  constructor(
    private readonly fleet: Fleet,
    private readonly swarm: Swarm,
    private readonly operator: Operator,
  ) {}

  /** In the order in which they run. Each takes the round's number. */
  readonly steps = {
    "ping to all": () => this.expectTrue([...SIMULATED, ...REAL], "*", "test.ping"),

    "cmd.run": async (round) =>
      deepStrictEqual(
        await this.results("web*", "cmd.run", `echo ${round}`),
        each(REAL, () => `${round}`),
      ),

    "compound target": (round) =>
      this.expectTrue(
        simulated((number) => number % 4 === 0 && number % 50 !== round % 50),
        ...["-C", `sim* and G@role:web and not G@rack:${round % 50}`, "test.ping"],
      ),

    "pillar refresh": async (round) => {
      this.fleet.scratch.write("pillar/site.sls", `owner: {{ grains.id }}\nrelease: ${round}\n`);
      await this.expectTrue(REAL, "web*", "saltutil.refresh_pillar");
      deepStrictEqual(await this.swarm.order("refreshPillars", { key: "owner", ids: sliceOf(round) }), [SLICE]);
    },

    "state run": async (round) => {
      this.fleet.scratch.write("salt/release.j2", `${round} {{ pillar.owner }} {{ pillar.release }}\n`);
      const results = await this.results("web*", "state.apply", "site");
      for (const id of REAL) {
        deepStrictEqual(
          Object.values(results[id]).map(({ result, changes }) => [result, Object.keys(changes).length > 0]),
          [[true, true], ...numbers(UNCHANGED_FILES).map(() => [true, round === 0]), [true, true]],
        );
        strictEqual(readFileSync(`${this.fleet.minion(id).root}/site/release`, "utf8"), `${round} ${id} ${round}\n`);
      }
    },

    batches: (round) =>
      this.expectTrue(
        simulated((number) => number % 10 === round % 10),
        ...["--batch-size", "20%", `sim*${round % 10}`, "test.ping"],
      ),

    "large returns": async (round) => {
      const ids = sliceOf(round);
      const job = { target: ids, targetType: "list", fun: "state.apply", user: "soak", timeoutMs: 5000 };
      const body = encode(dict({ arg: [] }));
      const { result } = await this.operator.call("jobs.submit", { ...job, requestId: crypto.randomUUID() }, { body });
      await this.expectLarge(result.jid, ids);
      this.largeJids.push(result.jid);
      this.returns += ids.length;
    },

    "job look-ups": async (round) => {
      const jid = this.largeJids.at(-1);
      await this.expectLarge(jid, sliceOf(round));
      strictEqual((await this.fleet.runner("jobs.list_jobs"))[jid].Function, "state.apply");
      const statuses = Object.values(await this.fleet.runner("jobs.status", jid)).map(({ status }) => status);
      deepStrictEqual(statuses, Array(SLICE).fill("returned"));
    },

    reconnections: async (round) => {
      await this.swarm.order("reconnect", sliceOf(round % UNSTEADY_SLICES));
    },
  };

  /** Cuts the links that go through the relay, and waits for those minions to come back. */
  async cutLinks(relay, ids) {
    const { process } = this.fleet.master;
    const mark = process.stderr.length;
    relay.cut();
    const isBack = (id) => process.stderr.includes(`Minion connected. minion=${id} `, mark);
    await until("the minions to come back", () => ids.every(isBack));
  }

  private async results(...words) {
    const results = await this.fleet.results(...words);
    this.returns += Object.keys(results).length;
    return results;
  }

  private async expectTrue(ids, ...words) {
    deepStrictEqual(
      await this.results(...words),
      each(ids, () => true),
    );
  }

  private async expectLarge(jid, ids) {
    const isWhole = {};
    const onItem = ({ hosts = [] }, body) => {
      for (const { minion } of hosts.filter(isFinal)) isWhole[minion] = Buffer.compare(body, LARGE_RETURN) === 0;
    };
    await this.operator.call("jobs.watch", { jid }, { onItem });
    deepStrictEqual(
      isWhole,
      each(ids, () => true),
    );
  }
}
