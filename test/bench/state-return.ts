// A state run's return of any size, with the mix of small maps, texts and numbers that a real one has.
import { encode } from "../../src/value/codec.ts";
import { asValue } from "./support.ts";

function stateResult(number: number): [string, object] {
  const id = `application-${number}`;
  const path = `/etc/application/conf.d/${number}.conf`;
  const [module, fun, name, comment, changes] = [
    ["file", "managed", path, `File ${path} is in the correct state`, {}],
    [
      "cmd",
      "run",
      `echo ${number}`,
      `Command "echo ${number}" run`,
      { pid: 4000 + number, retcode: 0, stderr: "", stdout: `${number}` },
    ],
    [
      "file",
      "managed",
      path,
      `File ${path} updated`,
      { diff: `--- \n+++ \n@@ -1 +1 @@\n-port = 80\n+port = ${number}\n` },
    ],
    ["service", "running", id, `The service ${id} is already running`, {}],
  ][number % 4];
  const timing = { start_time: `12:00:00.${String(number).padStart(6, "0")}`, duration: 1.125 + (number % 97) };
  return [
    `${module}_|-${id}_|-${name}_|-${fun}`,
    { name, changes, result: true, comment, __sls__: "application.config", __run_num__: number, ...timing, __id__: id },
  ];
}

/** The fewest states whose encoding has this many bytes. */
export function stateReturn(bytes: number): Uint8Array {
  const states = new Map();
  for (let size = 0; size < bytes; ) {
    const [tag, result] = stateResult(states.size);
    states.set(tag, asValue(result));
    size += encode(tag).length + encode(states.get(tag)).length;
  }
  return encode(states);
}
