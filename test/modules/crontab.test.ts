import { expect, test } from "bun:test";
import { crontabText, type Job, parseCrontab } from "../../src/modules/cron/crontab.ts";
import { withJob } from "../../src/modules/cron/edits.ts";
import { seededRandom } from "../support/random.ts";

const MARKER = "# Lines below here are managed by Salt, do not edit\n";
const job = (fields: Partial<Job>): Job => ({
  when: ["5", "*", "*", "*", "*"],
  cmd: "run",
  identifier: "id",
  comment: undefined,
  commented: false,
  ...fields,
});

test.each([
  ["the same job", "# note SALT_CRON_IDENTIFIER:id\n5 * * * * run\n", undefined],
  ["tabs and CRLF", "# SALT_CRON_IDENTIFIER:id\r\n5\t*  * * *\trun", undefined],
  ["no identifier", "5 * * * * run\n", "# SALT_CRON_IDENTIFIER:id\n5 * * * * run\n"],
  [
    "the old word for none",
    "# SALT_CRON_IDENTIFIER:NO ID SET\n5 * * * * run\n",
    "# SALT_CRON_IDENTIFIER:id\n5 * * * * run\n",
  ],
  [
    "another command and time",
    "# a\n# b SALT_CRON_IDENTIFIER:id\n#DISABLED#@daily old\n# last words\n",
    "# a\n# b SALT_CRON_IDENTIFIER:id\n5 * * * * run\n# last words\n",
  ],
])("an entry of Salt's with %s is taken over", (_, before, after) => {
  const { crontab } = withJob(parseCrontab(MARKER + before), job({}), Math.random);
  expect(crontab && crontabText(crontab)).toBe(after && MARKER + after);
});

test("any job, once written, is found again", () => {
  const random = seededRandom(1);
  const text = (pieces: string[]) => Array.from({ length: random.below(5) }, () => random.pick(pieces)).join("");
  const words = ["a", " ", "  ", "#", "=", "@", "%", "é", "\t", ":"];
  let written = "";
  for (let round = 0; round < 500; round++) {
    const wanted = job({
      when: random.pick([["@reboot"], ["random", "1:9", "*/2", "jan", "1-5"], ["*", "*", "*", "*", "*"]]),
      cmd: `x${text(words)}`.trim(),
      identifier: random.pick([undefined, `${random.below(9)}${text([":", " z"])}`]),
      comment: random.pick([undefined, text([...words, "\n"])]),
      commented: random.chance(0.2),
    });
    const { crontab } = withJob(parseCrontab(round % 20 ? written : ""), wanted, Math.random);
    if (crontab) written = crontabText(crontab);
    expect([wanted, withJob(parseCrontab(written), wanted, Math.random).verdict]).toEqual([wanted, "present"]);
  }
});
