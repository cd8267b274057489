// Reading top files, and picking SLS names from them.
import { expect, test } from "bun:test";
import { loadYaml, YamlLines } from "../../src/formats/yaml/load.ts";
import { subjectOf } from "../../src/target/index.ts";
import { pickSls, readTop } from "../../src/target/top.ts";
import { type Dict, dict } from "../../src/value/value.ts";

function pick(text: string) {
  const lines = new YamlLines();
  const placeOf = (container: Dict, key: unknown) => ({ file: "top.sls", line: lines.lineOf(container, String(key)) });
  const { sections } = readTop({ value: loadYaml(text, "top.sls", lines), placeOf }, "top.sls");
  const warnings: string[] = [];
  const subject = subjectOf("web1", dict({ os: "Debian" }), () => dict(), dict({ role: "web" }));
  const picked = pickSls(sections, subject, { nodegroups: dict(), warn: (message) => warnings.push(message) });
  return { picked: Object.fromEntries(picked), warnings };
}

test("names come by environment, in order and as often as they are listed", () => {
  const { picked } = pick(`
base:
  '*': [core, {dev: tools}]
  'db*': [db]
  'role:web': [{match: label}, web, core]
  'web*':
    - subfilter:
        'G@os:Debian': [apt]
        'G@os:Fedora': [dnf]
    - last
dev:
  web1: single
`);
  expect(picked).toEqual({ base: ["core", "web", "core", "apt", "last"], dev: ["tools", "single"] });
});

test("an empty file, section or entry picks nothing", () => {
  expect(pick("").picked).toEqual({});
  expect(pick("base:\ndev:\n  '*':\n").picked).toEqual({ dev: [] });
});

test("an unknown nodegroup matches nothing, with a warning", () => {
  const { picked, warnings } = pick("base:\n  'not N@absent': [a]");
  expect(picked).toEqual({});
  expect(warnings).toEqual([expect.stringContaining("top.sls:2: There is no nodegroup 'absent'")]);
});

test.each([
  ["- base", "top.sls: a top file maps environments"],
  ["base: [a]", "top.sls:1: 'base' must map targets"],
  ["base:\n  'os:x': [{match: grains}]", "top.sls:2: there is no matcher 'grains'. Did you mean 'grain'?"],
  ["base:\n  '*': [a]\n  'a or': [b]", "top.sls:3: The compound target 'a or'"],
])("a malformed top file is refused with its place (%#)", (text, message) => {
  expect(() => pick(text)).toThrow(message);
});
