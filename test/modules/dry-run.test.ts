// What a dry run makes of things that are not there yet.
import { expect, test } from "bun:test";
import { ScratchMinion } from "./scratch-minion.ts";

const NEEDS_A_FILE = `
{{ opts.root_dir }}/copy:
  file.managed:
    - source: {{ opts.root_dir }}/not-made-yet
`;

const lastResult = (scratch, sls) => Object.values(scratch.call("state.apply", [sls], { test: true })).at(-1);

test("a missing prerequisite fails a dry run, unless an earlier state is pending", () => {
  using scratch = new ScratchMinion();
  scratch.write("salt/alone.sls", NEEDS_A_FILE);
  scratch.write("salt/after.sls", `earlier: test.succeed_with_changes\n${NEEDS_A_FILE}`);
  expect(lastResult(scratch, "alone")).toMatchObject({
    result: false,
    comment: expect.stringContaining("not-made-yet"),
  });
  expect(lastResult(scratch, "after")).toMatchObject({
    result: null,
    comment: expect.stringContaining("earlier state"),
  });
});
