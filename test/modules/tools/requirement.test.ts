// Python's requirements and versions.
import { expect, test } from "bun:test";
import { readRequirement, splitPackages } from "../../../src/modules/pip/requirement.ts";
import { meets } from "../../../src/modules/pip/version.ts";

test("versions are ordered as PEP 440 says", () => {
  const ordered = "0.9 1.0.dev1 1.0a1.dev1 1.0a1 1.0b2 1.0rc1 1.0 1.0.post1.dev1 1.0.post1 1.2 1.10 1!0.1".split(" ");
  for (const [i, a] of ordered.entries()) {
    for (const [j, b] of ordered.entries()) expect([a, b, meets(a, `>=${b}`)]).toEqual([a, b, i >= j]);
  }
});

test.each([
  ["1.0.0", "==1", true],
  ["1.0+local", "==1.0", true],
  ["1.10", "==1.1.*", false],
  ["1.1.5", "!=1.1.*", false],
  ["1.4.9", "~=1.4.2", true],
  ["1.5", "~=1.4.2", false],
  ["2.0rc1", "<2", false],
  ["2.0.post1", ">2", false],
  ["1.0", "===1", false],
])("%s against %s is %p", (version, specifier, expected) => expect(meets(version, specifier)).toBe(expected));

test.each([
  ["Zope.Event[a,b] >= 1, <2 ; os_name == 'posix'", "Zope.Event", [">= 1", "<2"]],
  ["/srv/my_app-1.2-py3-none-any.whl", "my_app", ["==1.2"]],
  ["git+https://example.com/x.git@v1#egg=x", "x", []],
  ["x @ https://example.com/x.zip", "x", []],
  ["./project", undefined, []],
])("%s is read", (text, name, specifiers) => expect(readRequirement(text)).toMatchObject({ name, specifiers }));

test("commas part packages, not specifiers or extras", () => {
  expect(splitPackages("a>=1,<2, b[x,y],c>1;<3")).toEqual(["a>=1,<2", "b[x,y]", "c>1,<3"]);
});
