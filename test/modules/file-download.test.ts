import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { digestInListing, parseDigest } from "../../src/modules/file/digest.ts";
import { saltbox } from "../support/binary.ts";
import { ScratchMinion, type StateResult } from "./scratch-minion.ts";

const sha256 = (text: string) => Bun.CryptoHasher.hash("sha256", text, "hex");

/** A web site on loopback. The state runs in another process, since it blocks. */
class Site implements Disposable {
  readonly scratch = new ScratchMinion();
  readonly name = this.scratch.path("work/tool");
  readonly pages = new Map([["/tool", "one\n"]]);
  readonly fetched: string[] = [];
  private readonly server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: ({ url, method }) => {
      const { pathname } = new URL(url);
      const page = this.pages.get(pathname);
      if (method === "GET") this.fetched.push(pathname);
      return page === undefined
        ? new Response("", { status: 404 })
        : new Response(page, { headers: { etag: `"${sha256(page)}"` } });
    },
  });

  url(path: string, login = ""): string {
    return `http://${login}127.0.0.1:${this.server.port}${path}`;
  }

  async manage(args: object): Promise<StateResult> {
    this.scratch.write("etc/minion", `{id: web1, root_dir: ${this.scratch.path("var")}}`);
    const words = Object.entries({ name: this.name, source: this.url("/tool"), ...args }).map(
      ([key, value]) => `${key}=${JSON.stringify(value)}`,
    );
    const call = Bun.spawn([
      ...saltbox,
      "call",
      "--local",
      "-c",
      this.scratch.path("etc"),
      "--out=json",
      "state.single",
      "file.managed",
      ...words,
    ]);
    return Object.values(JSON.parse(await call.stdout.text()).local)[0] as StateResult;
  }

  [Symbol.dispose](): void {
    this.server.stop(true);
    this.scratch[Symbol.dispose]();
  }
}

test("a file that has the stated hash is not downloaded again, even with no cache", async () => {
  using site = new Site();
  const args = { source: [site.url("/gone"), site.url("/tool")], source_hash: sha256("one\n"), keep_source: false };
  expect(await site.manage(args)).toMatchObject({ result: true, changes: { diff: "New file" } });
  expect(readdirSync(`${site.scratch.context.config.cachedir}/downloads`)).toEqual([]);
  expect((await site.manage(args)).changes).toEqual({});
  expect([site.fetched, readFileSync(site.name, "utf8")]).toEqual([["/tool"], "one\n"]);
}, 30_000);

test("a download with no hash or the wrong one is refused, and the password is not shown", async () => {
  using site = new Site();
  site.pages.set("/SUMS", `${sha256("one\n")}  other\n${sha256("two\n")} *tool\n`);
  const source = site.url("/tool", "user:hunter2@");
  const unvouched = await site.manage({ source });
  const wrong = await site.manage({ source, source_hash: site.url("/SUMS") });
  expect(unvouched).toMatchObject({ result: false, comment: expect.stringContaining("skip_verify") });
  expect(wrong).toMatchObject({ result: false, comment: expect.stringContaining(`asks for ${sha256("two\n")}`) });
  expect(unvouched.comment + wrong.comment).not.toContain("hunter2");
  expect(readdirSync(site.scratch.path("work"))).toEqual([]);
}, 30_000);

test("use_etag downloads only what has changed", async () => {
  using site = new Site();
  await site.manage({ use_etag: true });
  await site.manage({ use_etag: true });
  site.pages.set("/tool", "two\n");
  await site.manage({ use_etag: true });
  expect([site.fetched.length, readFileSync(site.name, "utf8")]).toEqual([2, "two\n"]);
}, 30_000);

test("hashes are read in each form, and from GNU and BSD checksum files", () => {
  const [a, b] = ["a".repeat(32), "b".repeat(64)];
  expect([parseDigest(a.toUpperCase()), parseDigest(`sha256=${b}`)]).toEqual([
    { algorithm: "md5", hex: a },
    { algorithm: "sha256", hex: b },
  ]);
  expect(() => parseDigest(`sha256=${a}`)).toThrow("sha256 has 64");
  const listing = `${a}  ./dist/x.tgz\r\nSHA256 (y.tgz) = ${b}\n`;
  expect([["x.tgz"], ["none", "y.tgz"], ["none"]].map((names) => digestInListing(listing, names)?.hex)).toEqual([
    a,
    b,
    undefined,
  ]);
  expect(digestInListing(`${b}\n`, ["any"])?.hex).toBe(b);
});
