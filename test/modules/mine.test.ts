// The mine of a host without a master.
import { expect, test } from "bun:test";
import { runSaltbox, Scratch } from "../support/binary.ts";

test("mine.get returns what mine.update kept, to a target that the host matches", async () => {
  using scratch = new Scratch({
    "pillar/top.sls": "base: {'*': [mine]}",
    "pillar/mine.sls": "mine_functions: {test.echo: [hello], who: {mine_function: grains.get, key: id}}",
  });
  const settings = { id: "web1", root_dir: scratch.root, pillar_roots: { base: [scratch.path("pillar")] } };
  scratch.write("etc/minion", JSON.stringify(settings));
  const call = async (...words: string[]) =>
    JSON.parse((await runSaltbox(["call", "-c", scratch.path("etc"), "--local", "--out=json", ...words])).stdout).local;

  expect(await call("mine.get", "*", "who")).toEqual({});
  expect(await call("mine.update")).toBe(true);
  expect(await call("mine.get", "web*", "who")).toEqual({ web1: "web1" });
  expect(await call("mine.get", "db*", "who")).toEqual({});
  expect(await call("mine.get", "*", "who,test.echo")).toEqual({
    who: { web1: "web1" },
    "test.echo": { web1: "hello" },
  });
  await call("mine.update", "clear=True", "mine_functions={test.ping: []}");
  expect(await call("mine.get", "id:web1", "[who, test.ping]", "grain")).toEqual({ "test.ping": { web1: true } });
  expect(await call("mine.valid")).toEqual({ "test.echo": ["hello"], who: { "grains.get": [{ key: "id" }] } });
  expect(await call("mine.send", "test.echo", "sent")).toBe(true);
  expect(await call("mine.delete", "test.ping")).toBe(true);
  expect(await call("mine.get", "*", "test.ping,test.echo")).toEqual({ "test.echo": { web1: "sent" } });
  expect(await call("mine.flush")).toBe(true);
  expect(await call("mine.get", "*", "test.echo")).toEqual({});
});
