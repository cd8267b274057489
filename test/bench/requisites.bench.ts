// Whether the cost of a run grows in step with its number of states.
import { deepStrictEqual } from "node:assert";
import { Scratch, saltbox } from "../support/binary.ts";
import { compare } from "./measure.ts";
import type { Report } from "./report.ts";
import { localCall, numbers } from "./support.ts";

/** Each state requires the one written after it, so the whole order has to be worked out. */
const chain = (count: number) => `
{% for n in range(${count}) %}
link-{{ n }}:
  test.succeed_without_changes:
    - require: {% if loop.last %}[]{% else %}[test: link-{{ n + 1 }}]{% endif %}
{% endfor %}
`;

export const title = "chains of states, each requiring the next, under call --local state.apply";

export async function run(report: Report) {
  using scratch = new Scratch();
  const call = [...saltbox, "call", ...localCall(scratch, "saltbox", scratch.path("salt"))];
  const contenders = [1, 1000, 10_000].map((count) => {
    scratch.write(`salt/chain${count}.sls`, chain(count));
    return { argv: [...call, "state.apply", `chain${count}`], check: (stdout: string) => checkChain(stdout, count) };
  });
  const [one, small, large] = await compare(9, contenders);
  report.times("1 state", one);
  report.times("1,000 states", small);
  report.times("10,000 states", large);
  report.aim("10,000 against 1,000", large.median / small.median, "times", { atMost: 12 });
  report.amount(
    "the same, less the time of 1 state",
    (large.median - one.median) / (small.median - one.median),
    "times",
  );
}

function checkChain(stdout: string, count: number) {
  deepStrictEqual(
    Object.values(JSON.parse(stdout).local).map((state) => [state.__run_num__, state.__id__, state.result]),
    numbers(count).map((n) => [n, `link-${count - 1 - n}`, true]),
  );
}
