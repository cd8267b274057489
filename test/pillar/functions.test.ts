// Every reader of the pillar sees the same one.
import { expect, test } from "bun:test";
import { callFunction } from "../../src/declare/function.ts";
import { lookupPath } from "../../src/value/path.ts";
import { dict } from "../../src/value/value.ts";
import { localContext } from "../files/minion.ts";
import { Scratch } from "../support/binary.ts";

test("after an edit, all functions agree, both before and after pillar.items compiles afresh", () => {
  using scratch = new Scratch({ "pillar/top.sls": "base: {'*': [app]}", "pillar/app.sls": "port: 1" });
  const context = localContext(scratch);
  const views = (port: number) => [
    callFunction(context, "pillar.get", ["port"]),
    callFunction(context, "pillar.raw", ["port"]),
    lookupPath(callFunction(context, "pillar.item", ["port"]), "port"),
    lookupPath(callFunction({ ...context, caller: "template" }, "pillar.items"), "port"),
    callFunction(context, "match.pillar", [`port:${port}`]) && port,
  ];
  expect(views(1)).toEqual([1, 1, 1, 1, 1]);
  scratch.write("pillar/app.sls", "port: 2");
  expect(callFunction(context, "pillar.items", [], dict({ pillar: dict({ port: 3 }) }))).toEqual(dict({ port: 3 }));
  expect(views(1)).toEqual([1, 1, 1, 1, 1]);
  expect(callFunction(context, "pillar.items")).toEqual(dict({ port: 2 }));
  expect(views(2)).toEqual([2, 2, 2, 2, 2]);
});

test("with pillar_raise_on_missing, only a default excuses a missing key", () => {
  using scratch = new Scratch({ "pillar/top.sls": "" });
  const context = localContext(scratch, { pillar_raise_on_missing: true });
  expect(() => callFunction(context, "pillar.get", ["a:b"])).toThrow("Pillar key not found: a:b");
  expect(callFunction(context, "pillar.get", ["a:b", null])).toBeNull();
});
