// pip, virtualenv, Apache, npm and gem against the real tools. Every package is made here.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { ROOT_START_MS, rootObstacle, ThrowawayRoot } from "../../support/root.ts";
import { expectConvergence, expectRefusal } from "../convergence.ts";

const MAKE_WHEELS = `import zipfile
for name, version in [("my_app", "1.0"), ("my_app", "1.5"), ("my_app", "2.0"), ("extra", "1.0")]:
    with zipfile.ZipFile(f"/srv/wheels/{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(f"{info}/RECORD", "")`;

/** Debian's npm brings hundreds of packages, so the root borrows this host's. */
const [node, npm] = ["node", "npm"].map((name) => Bun.which(name)).map((path) => path && realpathSync(path));
const borrowed = node && npm ? [node, dirname(dirname(npm))] : [];

describe.skipIf(Boolean(rootObstacle))(`application tools${rootObstacle ? ` (${rootObstacle})` : ""}`, () => {
  let root: ThrowawayRoot;

  beforeAll(async () => {
    root = await ThrowawayRoot.start({ packages: ["apache2", "python3-venv", "ruby", "virtualenv"], shared: borrowed });
    root.sh("useradd -m ann; mkdir -p /srv/wheels /run/lock");
    root.exec(["python3", "-"], MAKE_WHEELS);
    root.write("/etc/pip.conf", "[global]\nno-index = true\n");
  }, ROOT_START_MS);
  afterAll(() => root?.[Symbol.asyncDispose]());

  describe("Python", () => {
    const find_links = "/srv/wheels";
    const place = { bin_env: "/home/ann/venv", user: "ann" };
    const install = (args: object) => root.state("pip.installed", { ...place, find_links, ...args });

    test("virtualenv.managed makes an environment from served requirements, as a user", () => {
      root.write("/srv/salt/app/requirements.txt", "\uFEFF# pinned\r\n-r ../base.txt\r\n");
      root.write("/srv/salt/base.txt", "My.App==1.0");
      const args = { name: place.bin_env, user: "ann", requirements: "salt://app/requirements.txt", find_links };
      const reported = { new: expect.stringMatching(/^Python 3/), packages: { new: ["my_app==1.0"], old: "" } };
      expectConvergence(root, "virtualenv.managed", args, { reported });
      expect(root.sh("find /home/ann ! -user ann; ls /tmp")).toBe("");
    });

    test("pip.installed upgrades within its bounds", () => {
      const args = { ...place, find_links, name: "my-app>=1,<2", upgrade: true };
      expectConvergence(root, "pip.installed", args, { reported: { "my-app==1.5": "Installed" } });
    });

    test("pip.installed takes a list and a wheel, and says why it fails", () => {
      const pkgs = ["MY_APP", `${find_links}/extra-1.0-py3-none-any.whl`];
      expect(install({ pkgs }).changes).toEqual({ "extra==1.0": "Installed" });
      expect(install({ name: "my-app==9" })).toMatchObject({
        result: false,
        comment: expect.stringContaining("No matching"),
      });
    });

    test("pip.uptodate and pip.removed", () => {
      root.write("/etc/pip.conf", `[global]\nno-index = true\nfind-links = ${find_links}\n`);
      expectConvergence(root, "pip.uptodate", place, { reported: { my_app: { old: "1.5", new: "2.0" } } });
      expectConvergence(root, "pip.removed", { ...place, name: "My-App" }, { reported: { "My-App": "Removed" } });
    });

    test.each(["--help", "a\nb", "$(id)", "a=1"])("pip.installed refuses %j", (name) => {
      expectRefusal(root, "pip.installed", { ...place, name }, JSON.stringify(name));
    });
  });

  describe("Apache", () => {
    test("modules, sites and snippets are switched", () => {
      expectConvergence(root, "apache_module.enabled", { name: "rewrite" });
      expectConvergence(root, "apache_module.disabled", { name: "status" });
      expectRefusal(root, "apache_module.disabled", { name: "autoindex" }, "essential");
      expectConvergence(root, "apache_site.disabled", { name: "default" });
      expectConvergence(root, "apache_site.enabled", { name: "000-default.conf" });
      expectConvergence(root, "apache_conf.disabled", { name: "charset" });
      expectConvergence(root, "apache_conf.enabled", { name: "charset" });
      expect(root.call("apache.modules").shared).toContain("rewrite_module");
      expect(root.call("apache.a2enmod", ["headers"])).toEqual({
        Name: "Apache2 Enable Mod",
        Mod: "headers",
        Status: "Mod headers enabled",
      });
    });

    test.each(["absent", "-f", "*", "a;b", "$(id)", "a\nb"])("the module %j is refused", (name) => {
      expectRefusal(root, "apache_module.enabled", { name }, name === "absent" ? "no module absent" : "must be");
    });
  });

  describe.skipIf(borrowed.length === 0)("npm (needs Node.js)", () => {
    beforeAll(() => {
      root.write("/usr/local/bin/npm", `#!/bin/sh\nexec ${node} ${npm} "$@"\n`, 0o755);
      root.write("/root/.npmrc", "cache=/tmp/npm\noffline=true\nprefix=/opt/node\n");
      root.write("/tmp/package/package.json", '{"name": "@my/tool", "version": "1.2.0"}');
      root.sh("tar -C /tmp -czf /srv/tool.tgz package");
    });

    test("a global package is installed and removed", () => {
      expectConvergence(root, "npm.installed", { name: "/srv/tool.tgz" });
      expect(root.state("npm.installed", { pkgs: ["@my/tool", "@my/tool@^1.1"] }, true).result).toBe(true);
      expect(root.state("npm.installed", { name: "@my/tool@2" }, true).result).toBe(null);
      expectConvergence(root, "npm.removed", { name: "@my/tool" });
      expectRefusal(root, "npm.installed", { name: "--force" }, "dash");
    });

    test("a project gets its packages", () => {
      root.write("/srv/site/package.json", '{"dependencies": {"@my/tool": "file:/srv/tool.tgz"}}');
      expectConvergence(root, "npm.bootstrap", { name: "/srv/site" });
    });
  });

  describe("gem", () => {
    beforeAll(() => {
      root.write("/root/.gemrc", ":sources:\n- file:///srv/gems/\n");
      root.write(
        "/tmp/tool.gemspec",
        'Gem::Specification.new("tool", ENV["V"]) { |s| s.summary = "x"; s.author = "Ann" }',
      );
      root.sh(`mkdir -p /srv/gems/gems; cd /srv/gems; for V in 1.0 2.0; do V=$V gem build /tmp/tool.gemspec -o gems/tool-$V.gem; done
        gem generate_index; cp -r /srv/gems /srv/more`);
    });

    test("a gem is installed within its bounds, and removed", () => {
      expectConvergence(root, "gem.installed", { name: "tool", version: "~> 1.0" });
      expect(root.state("gem.installed", { name: "/srv/gems/gems/tool-2.0.gem" }).result).toBe(true);
      expect(root.call("gem.list", ["tool"])).toEqual({ tool: ["2.0", "1.0"] });
      expectConvergence(root, "gem.removed", { name: "tool" });
      expectRefusal(root, "gem.installed", { name: "tool --force" }, "dash");
    });

    test("a source is added and removed", () => {
      expectConvergence(root, "gem.sources_add", { name: "file:///srv/more/" });
      expectConvergence(root, "gem.sources_remove", { name: "file:///srv/more" });
    });
  });
});
