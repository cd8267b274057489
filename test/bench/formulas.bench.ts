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
  const { SALT_BIN, SALT_FORMULAS } = process.env;
  if (!SALT_BIN) report.note("Skipped: set SALT_BIN to the folder that holds salt-call.");
  if (!SALT_FORMULAS) report.note("Skipped: set SALT_FORMULAS to a folder of checkouts named NAME-formula.");
  if (!SALT_BIN || !SALT_FORMULAS) return;
  const checkouts = readdirSync(SALT_FORMULAS).filter((name) => name.endsWith("-formula"));
  ok(checkouts.length > 0, `${SALT_FORMULAS} holds no folder named NAME-formula.`);
  for (const name of checkouts.sort()) await compile(resolve(SALT_FORMULAS, name), resolve(SALT_BIN), report);
}

async function compile(checkout: string, saltBin: string, report: Report) {
  const sls = readdirSync(checkout).find((name) => existsSync(join(checkout, name, "init.sls")));
  ok(sls, `${checkout} holds no folder with an init.sls.`);
  using scratch = new Scratch({
    "pillar/top.sls": "base: {'*': [example]}",
    "pillar/example.sls": readFileSync(join(checkout, "pillar.example")),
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
