// pkgrepo against the real apt, which must accept each key and line.
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "bun:test";
import { until } from "../../support/fleet.ts";
import { ROOT_START_MS, rootObstacle, type ThrowawayRoot } from "../../support/root.ts";
import { expectConvergence, expectRefusal } from "../convergence.ts";
import { changed, STABLE, startRoot, titled } from "./image.ts";

const file = "/etc/apt/sources.list.d/test.list";
const PLAIN = "deb http://127.0.0.1:8000/apt stable main";
const keyserver = "hkp://127.0.0.1:8001";

describe.skipIf(Boolean(rootObstacle))(titled("pkgrepo with apt"), () => {
  let root: ThrowawayRoot;
  let keyid: string;
  beforeAll(async () => {
    root = await startRoot();
    keyid = root.sh("cat /srv/keys/signer.id");
    for (const [port, folder] of [
      [8000, "/srv"],
      [8001, "/srv/keys"],
    ]) {
      root.sh(`setsid python3 -m http.server -b 127.0.0.1 -d ${folder} ${port} >/dev/null 2>&1 </dev/null &`);
      await until("a web server", () => root.exec(["bash", "-c", `: </dev/tcp/127.0.0.1/${port}`]).status === 0);
    }
  }, ROOT_START_MS);
  afterAll(() => root?.[Symbol.asyncDispose]());
  beforeEach(() =>
    root.sh(`cd /etc/apt; rm -rf sources.list.d/* keyrings trusted.gpg.d/* ../saltbox/grains /var/lib/apt/lists/*_*`),
  );

  test.each([
    ["gpg", "http://127.0.0.1:8001/signer.asc"],
    ["asc", "/srv/keys/signer.gpg"],
  ])("puts a key in a .%s keyring from %s", (suffix, key_url) => {
    const name = PLAIN.replace("deb", `deb [signed-by=/etc/apt/keyrings/test.${suffix}]`);
    expectConvergence(root, "pkgrepo.managed", { name, file, key_url, aptkey: false });
    expect(root.call("pkg.latest_version", ["alpha"], { refresh: false })).toBe("2.0-1");
    root.sh("rm /etc/apt/keyrings/*");
    expect(root.state("pkgrepo.managed", { name, file, key_url }).changes).toEqual({ repo: name });
  });

  test("takes from a keyserver only the key that it asked for, and removes it with the line", () => {
    expectConvergence(root, "pkgrepo.managed", { name: PLAIN, file, keyid: keyid.slice(-16), keyserver });
    expect(root.sh("ls /etc/apt/trusted.gpg.d")).toBe(`${keyid}.gpg`);
    expectConvergence(root, "pkgrepo.absent", { name: PLAIN, keyid }, { reported: { repo: PLAIN, keyid } });
    expect(root.sh("find /etc/apt/trusted.gpg.d /etc/apt/sources.list.d -type f")).toBe("");
  });

  test("fails with the wrong key, and reports the line that it wrote", () => {
    const key_text = root.sh("cat /srv/keys/stranger.asc");
    expect(root.state("pkgrepo.managed", { name: PLAIN, file, key_text })).toMatchObject({
      result: false,
      comment: expect.stringContaining("NO_PUBKEY"),
      changes: { repo: PLAIN },
    });
  });

  test("downloads from the new repository without installing", () => {
    root.call("pkg.mod_repo", [PLAIN], { file, key_url: "/srv/keys/signer.asc" });
    const observe = () => root.sh("find /var/cache/apt/archives -name '*.deb'");
    expectConvergence(root, "pkg.downloaded", { name: "alpha", version: "1.5-1" }, { observe });
    expect([observe(), root.call("pkg.version", ["alpha"])]).toEqual([expect.stringContaining("alpha_1.5-1"), ""]);
  });

  test("edits its own line only", () => {
    const other = "deb-src   file:/srv/apt stable main # mine";
    root.write(file, `# Notes\r\n${STABLE}\r\n${other}`);
    const args = { name: STABLE, enabled: false, architectures: "amd64,arm64", refresh: false };
    expect(expectConvergence(root, "pkgrepo.managed", args).changes.disabled).toEqual(changed(false, true));
    expect(root.sh(`cat ${file}`)).toBe(`# Notes\n# ${STABLE.replace("]", " arch=amd64,arm64]")}\n${other}`);
    root.state("pkgrepo.managed", { name: STABLE, file, clean_file: true, comps: "main,extra", refresh: false });
    root.call("pkg.del_repo", [STABLE.replace("main", "extra")]);
    expect(root.sh(`cat ${file}`)).toBe(STABLE);
  });

  test("reads deb822 files, and never rewrites one", () => {
    const stanza =
      "Types: deb\nURIs: file:/srv/apt/\nSuites: stable\n backports\nComponents: main\nSigned-By: /srv/keys/signer.gpg\n";
    const sources = root.write("/etc/apt/sources.list.d/test.sources", stanza);
    expect(root.state("pkgrepo.managed", { name: STABLE })).toMatchObject({ result: true, changes: {} });
    expectRefusal(root, "pkgrepo.absent", { name: STABLE }, "deb822");
    expectRefusal(root, "pkgrepo.managed", { name: PLAIN, file: sources }, "deb822");
  });

  test("writes a PPA's line on Ubuntu", () => {
    root.write("/etc/saltbox/grains", "os: Ubuntu\noscodename: noble\n");
    const args = { ppa: "team/tools", keyid, keyserver, refresh: false };
    expect(expectConvergence(root, "pkgrepo.managed", args).changes).toEqual({ repo: "ppa:team/tools" });
    expect(root.sh("cat /etc/apt/sources.list.d/team-ubuntu-tools-noble.list")).toEndWith(
      "/team/tools/ubuntu noble main",
    );
  });

  test.each([
    [{ name: `${PLAIN}\ndeb file:/other stable main` }, "must be one line"],
    [{ name: PLAIN, dist: "stable\ndeb" }, "would break the line"],
    [{ name: "deb file:/srv/apt stable" }, "needs either components"],
    [{ name: PLAIN, key_url: "/etc/hostname" }, "no OpenPGP public key"],
    [{ name: PLAIN, key_url: "/srv/keys/signer.asc", aptkey: false }, "signed-by"],
    [{ name: PLAIN, keyid: "0123456789ABCDEF", keyserver }, "did not return the key"],
    [{ name: PLAIN, clean_file: true }, "needs file"],
  ])("refuses %j", (args, cause) => expectRefusal(root, "pkgrepo.managed", args, cause));
});
