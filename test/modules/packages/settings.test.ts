// debconf and alternatives against Debian's own tools.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { ROOT_START_MS, rootObstacle, type ThrowawayRoot } from "../../support/root.ts";
import { expectConvergence, expectRefusal } from "../convergence.ts";
import { startRoot, titled } from "./image.ts";

describe.skipIf(Boolean(rootObstacle))(titled("debconf and alternatives"), () => {
  let root: ThrowawayRoot;
  const observe = () => root.sh("cat /var/cache/debconf/config.dat /var/cache/debconf/passwords.dat");
  beforeAll(async () => {
    root = await startRoot();
  }, ROOT_START_MS);
  afterAll(() => root?.[Symbol.asyncDispose]());

  test("answers questions, and hides passwords", () => {
    const data = {
      "app/on": { type: "boolean", value: true },
      "app/motto": { type: "string", value: "-a; $(b) #c" },
      "app/empty": { type: "string", value: "" },
      "app/secret": { type: "password", value: "hunter2" },
    };
    expect(JSON.stringify(root.state("debconf.set", { name: "app", data }, true))).not.toContain("hunter2");
    const reported = {
      "app/on": "true",
      "app/motto": "-a; $(b) #c",
      "app/empty": "",
      "app/secret": "(password hidden)",
    };
    expectConvergence(root, "debconf.set", { name: "app", data }, { reported, observe });
    expect(root.call("debconf.show", ["app"])).toContainEqual(["app/on", "boolean", "true"]);
    expectRefusal(
      root,
      "debconf.set",
      { name: "app", data: { "app/x": { type: "string", value: "a\nb" } } },
      "one line",
    );
  });

  test("loads a rendered file", () => {
    root.write("/srv/salt/answers", "# Ports\r\nweb web/port string {{ port }}\r\nweb web/port seen true");
    const args = { source: "salt://answers", template: "jinja", context: { port: 80 } };
    expect(expectConvergence(root, "debconf.set_file", args, { observe }).changes).toEqual({ "web/port": "80" });
  });

  test("adds, chooses and removes alternatives", () => {
    const [name, link] = ["viewer", "/usr/bin/viewer"];
    const odd = root.write("/opt/a b;$(c)", "", 0o755);
    expectConvergence(root, "alternatives.install", { name, link, path: odd, priority: -5 });
    expectConvergence(root, "alternatives.install", { name, link, path: "/bin/cat", priority: 9 });
    expectConvergence(root, "alternatives.set", { name, path: odd });
    expectConvergence(root, "alternatives.auto", { name }, { reported: { result: expect.any(String) } });
    expect(root.call("alternatives.show_current", [name])).toBe("/bin/cat");
    expect(expectConvergence(root, "alternatives.remove", { name, path: "/bin/cat" }).changes).toEqual({ path: odd });
    expect(root.call("alternatives.show_link", [name])).toBe(link);
    expectRefusal(root, "alternatives.set", { name, path: "/bin/ls" }, "is not a choice");
    for (const bad of ["--all", "a\nb", "../x"]) expectRefusal(root, "alternatives.auto", { name: bad }, "one word");
  });
});
