// Every format against real Salt, on generated input. SALTBOX_SEED tries other input.
import { beforeAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { Failure } from "../../src/value/failure.ts";
import { repr } from "../../src/value/repr.ts";
import { runProcess, Scratch } from "../support/binary.ts";
import { seededRandom } from "../support/random.ts";
import { QUESTIONS, type Question } from "./support/questions.ts";

const SALT_BIN = process.env.SALT_BIN;
const SEED = Number(process.env.SALTBOX_SEED ?? 1);
const COUNTS: Record<string, number> = { load: 3000, dump: 2000, regex: 2000, arguments: 2000 };
const COUNT_OF_OTHERS = 500;

function ourAnswer(question: Question): string {
  try {
    return repr(question.answer());
  } catch (error) {
    if (error instanceof Failure) return "refused";
    throw error;
  }
}

describe.skipIf(!SALT_BIN)(SALT_BIN ? "as Salt answers" : "as Salt answers (set SALT_BIN to run these)", () => {
  let questions: (Question & { kind: string })[];
  let answers: string[];

  beforeAll(async () => {
    questions = Object.entries(QUESTIONS).flatMap(([kind, make]) => {
      const random = seededRandom(SEED);
      return Array.from({ length: COUNTS[kind] ?? COUNT_OF_OTHERS }, () => ({ kind, ...make(random) }));
    });
    using scratch = new Scratch();
    scratch.write("minion", `root_dir: ${scratch.root}\nid: web1\nenable_fqdns_grains: false\n`);
    const file = scratch.write("questions.json", JSON.stringify(questions.map(({ kind, asked }) => [kind, asked])));
    const call = [`${SALT_BIN}/salt-call`, "--local", "-c", scratch.root, "--out=json", "slsutil.renderer"];
    const probe = scratch.write("probe.py", await Bun.file(join(import.meta.dir, "support/probe.py")).text());
    const run = await runProcess([...call, probe, `questions_file=${file}`]);
    if (run.status !== 0) throw new Error(run.stderr);
    answers = JSON.parse(run.stdout).local;
  }, 60_000);

  test.each(Object.keys(QUESTIONS))("%s", (kind) => {
    const rows = questions.flatMap((question, index) =>
      question.kind === kind ? [{ asked: question.asked, salt: answers[index], ours: ourAnswer(question) }] : [],
    );
    expect(rows.filter(({ salt, ours }) => salt !== ours).slice(0, 5)).toEqual([]);
    expect(rows.filter(({ salt }) => salt !== "refused").length).toBeGreaterThan(rows.length / 2);
  });
});
