// Both ways to install the committed sources with npm, into a project outside the checkout.
import { expect, test } from "bun:test";
import { readdirSync, readlinkSync } from "node:fs";
import { machine } from "node:os";
import { delimiter } from "node:path";
import { Scratch } from "../support/binary.ts";
import { applyState, CHECKOUT, succeed } from "./support.ts";

/** A user has Node and npm, and no Bun. */
const env = {
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !Bun.which("bun", { PATH: folder }))
    .join(delimiter),
};

async function installAndRun(scratch: Scratch, ...words: string[]) {
  scratch.write("project/package.json", "{}");
  await succeed(["npm", "install", "--no-audit", "--no-fund", ...words], { cwd: scratch.path("project"), env });
  const modules = scratch.path("project/node_modules");
  expect(readdirSync(modules).filter((name) => !name.startsWith("."))).toEqual(["saltbox"]);
  expect([...new Bun.Glob("**").scanSync({ cwd: `${modules}/saltbox`, dot: true })].sort()).toEqual([
    "LICENSE",
    "README.md",
    "dist/saltbox",
    "dist/saltbox-third-party-notices.txt",
    "package.json",
  ]);

  const command = [`${modules}/.bin/saltbox`];
  await using fleet = await applyState({ master: command, minion: command, client: command }, machine());
  for (const daemon of [fleet.minion("web1"), fleet.master]) {
    expect(readlinkSync(`/proc/${daemon.process.pid}/exe`)).toBe(`${modules}/saltbox/dist/saltbox`);
    expect(await daemon.stop()).toBe(0);
  }
}

test("the tarball from npm pack installs, even with scripts ignored", async () => {
  using scratch = new Scratch();
  await succeed(["npm", "pack", "--pack-destination", scratch.root], { cwd: CHECKOUT, env });
  await installAndRun(scratch, "--ignore-scripts", scratch.path(readdirSync(scratch.root)[0]));
});

test("a git URL installs", async () => {
  using scratch = new Scratch();
  const commit = (await succeed(["git", "rev-parse", "HEAD"], { cwd: CHECKOUT })).trim();
  await installAndRun(scratch, `git+file://${CHECKOUT}#${commit}`);
});
