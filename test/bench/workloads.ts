// The long state runs that several benchmarks use, each with the check of its results.
import { deepStrictEqual } from "node:assert";
import { chmodSync } from "node:fs";
import type { Scratch } from "../support/binary.ts";
import { numbers } from "./support.ts";

const inOrder = (results) => Object.values(results).sort((a, b) => a.__run_num__ - b.__run_num__);

export function checkEchoes(results, count: number) {
  deepStrictEqual(
    inOrder(results).map((state) => [state.result, state.changes.stdout]),
    numbers(count).map((n) => [true, String(n)]),
  );
}

/** About 1 kB. */
const sourceText = (n: number) => `setting_${n} = value\n`.repeat(50);

/** `salt/NAME.sls` keeps `out/N.conf` equal to `salt://sources/N.conf`, which it already is. */
export function layOutManagedFiles(scratch: Scratch, name: string, count: number) {
  const states = `
{% for n in range(${count}) %}
${scratch.root}/out/{{ n }}.conf:
  file.managed:
    - source: salt://sources/{{ n }}.conf
    - mode: '0644'
{% endfor %}
`;
  scratch.write(`salt/${name}.sls`, states);
  for (const n of numbers(count)) {
    for (const folder of ["salt/sources", "out"]) chmodSync(scratch.write(`${folder}/${n}.conf`, sourceText(n)), 0o644);
  }
}

export function checkUnchangedFiles(results, count: number) {
  deepStrictEqual(
    inOrder(results).map((state) => [state.name.split("/").at(-1), state.result, state.changes]),
    numbers(count).map((n) => [`${n}.conf`, true, {}]),
  );
}

/** Each state requires the one written after it, so the whole order has to be worked out. */
export const chainedStates = (count: number) => `
{% for n in range(${count}) %}
link-{{ n }}:
  test.succeed_without_changes:
    - require: {% if loop.last %}[]{% else %}[test: link-{{ n + 1 }}]{% endif %}
{% endfor %}
`;

export function checkChain(results, count: number) {
  deepStrictEqual(
    inOrder(results).map((state) => [state.__id__, state.result]),
    numbers(count).map((n) => [`link-${count - 1 - n}`, true]),
  );
}
