import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { callFunction } from "../../src/declare/function.ts";
import { runSaltbox } from "../support/binary.ts";
import { ScratchMinion } from "./scratch-minion.ts";

test("readers follow paths, and tell None from unset", () => {
  using scratch = new ScratchMinion({ grains: { site: { racks: [4, 5] }, empty: null, serialnumber: "ABCD1234" } });
  expect(scratch.call("grains.item", ["site:racks:1", "empty", "unset"], { default: "?" })).toEqual({
    "site:racks:1": 5,
    empty: null,
    unset: "?",
  });
  expect(["empty", "unset"].map((name) => scratch.call("grains.has_value", [name]))).toEqual([true, false]);
  expect(scratch.call("grains.equals", ["site:racks:0", "4"])).toBe(true);
  expect(scratch.call("grains.items", [], { sanitize: true })).toMatchObject({
    host: "MINION",
    serialnumber: "ABCD12XX",
  });
});

test("a change is saved, seen by this job, and published", () => {
  using scratch = new ScratchMinion();
  scratch.write("etc/grains", "kept: 1\n");
  const published: unknown[] = [];
  const site = {
    ...scratch.context.site,
    publishGrains: (grains: Map<unknown, unknown>) => void published.push(grains.get("tier")),
  };
  callFunction({ ...scratch.context, site }, "grains.setval", ["tier", "prod"]);
  expect([readFileSync(scratch.path("etc/grains"), "utf8"), scratch.call("grains.get", ["tier"]), published]).toEqual([
    "kept: 1\ntier: prod\n",
    "prod",
    ["prod"],
  ]);
});

test("a malformed grains file is not overwritten", () => {
  using scratch = new ScratchMinion();
  const path = scratch.write("etc/grains", "a: [");
  expect(() => scratch.call("grains.setval", ["b", 1])).toThrow(path);
  expect(readFileSync(path, "utf8")).toBe("a: [");
});

test("jobs that append at once lose nothing", async () => {
  using scratch = new ScratchMinion();
  scratch.write("etc/minion", `root_dir: ${scratch.path("var")}`);
  const roles = ["a", "b", "c", "d"];
  await Promise.all(
    roles.map((role) => runSaltbox(["call", "--local", "-c", scratch.path("etc"), "grains.append", "roles", role])),
  );
  expect((scratch.call("grains.get", ["roles"]) as string[]).sort()).toEqual(roles);
}, 30_000);
