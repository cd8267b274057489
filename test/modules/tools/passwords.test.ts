// An address with a password never becomes an argument of a tool.
import { expect, test } from "bun:test";
import { ScratchMinion } from "../scratch-minion.ts";

const ADDRESS = "git+https://deploy:hunter2@127.0.0.1:1/app.git";

test.each([
  ["pip.installed", { name: "app", pkgs: [ADDRESS] }],
  ["npm.installed", { name: "app", pkgs: [ADDRESS] }],
])("%s refuses one, and does not repeat it", (state, args) => {
  using scratch = new ScratchMinion();
  const { result, comment } = scratch.state(state, args, true);
  expect({ result, comment }).toEqual({ result: false, comment: expect.stringContaining("holds a password") });
  expect(comment).not.toContain("hunter2");
});
