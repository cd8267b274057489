// Real state trees, compiled by Salt and by saltbox.
import { deepStrictEqual, ok } from "node:assert";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Scratch, saltbox } from "../support/binary.ts";
import { compare } from "./measure.ts";
import type { Report } from "./report.ts";
import { localCall } from "./support.ts";

export const title = "call --local state.show_sls on each formula, against Salt, as whole processes";

export async function run(report: Report) {
  const { SALT_BIN, SALTBOX_FORMULAS } = process.env;
  if (!SALT_BIN) report.note("Skipped: set SALT_BIN to the folder that holds salt-call.");
  if (!SALTBOX_FORMULAS) report.note("Skipped: set SALTBOX_FORMULAS to a folder of checkouts named NAME-formula.");
  if (!SALT_BIN || !SALTBOX_FORMULAS) return;
  const checkouts = readdirSync(SALTBOX_FORMULAS).filter((name) => name.endsWith("-formula"));
  ok(checkouts.length > 0, `${SALTBOX_FORMULAS} holds no folder named NAME-formula.`);
  for (const name of checkouts.sort()) await compile(resolve(SALTBOX_FORMULAS, name), resolve(SALT_BIN), report);
}

/** Salt refuses the nginx formula's example, which is why the pillar of its tests comes first. */
const pillarOf = (checkout: string, sls: string) =>
  [`test/salt/default/pillar/${sls}.sls`, "pillar.example"].map((name) => join(checkout, name)).find(existsSync);

async function compile(checkout: string, saltBin: string, report: Report) {
  const sls = readdirSync(checkout).find((name) => existsSync(join(checkout, name, "init.sls")));
  ok(sls, `${checkout} holds no folder with an init.sls.`);
  using scratch = new Scratch({
    "pillar/top.sls": "base: {'*': [example]}",
    "pillar/example.sls": readFileSync(pillarOf(checkout, sls)),
  });
  let expected: unknown;
  const check = (stdout: string) => {
    const states = JSON.parse(stdout).local;
    expected ??= states;
    deepStrictEqual(states, expected);
  };
  const words = (name: string) => [...localCall(scratch, name, checkout), "state.show_sls", sls];
  const [theirs, ours] = await compare(3, [
    { argv: [join(saltBin, "salt-call"), ...words("salt")], check },
    { argv: [...saltbox, "call", ...words("saltbox")], check },
  ]);
  report.times(`${sls}, Salt`, theirs);
  report.times(`${sls}, saltbox`, ours);
  report.aim(`${sls}, ${Object.keys(expected).length} IDs`, theirs.median / ours.median, "times as fast", {
    atLeast: 10,
  });
}
