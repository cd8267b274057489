// Reading state runs in the tests of whole trees.
import { existsSync, readFileSync } from "node:fs";
import type { Fleet } from "../../support/fleet.ts";

/** A run's results by state ID. A run that did not compile fails the test with its errors. */
export function byId(run) {
  if (typeof run !== "object" || Array.isArray(run)) throw new Error(`The run failed: ${run}`);
  return Object.fromEntries(Object.values(run).map((result) => [result.__id__, result]));
}

/** Runs a function on web1, and gives its return beside the command's status. */
export async function onWeb1(fleet: Fleet, ...words) {
  const { status, json } = await fleet.run("--out=json", "--static", "web1", ...words);
  return { status, value: json().web1 };
}

export const linesOf = (path) => (existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : []);

/** A shell command that waits until a file exists. */
export const waitFor = (path) => `until test -e ${path}; do sleep 0.05; done`;
