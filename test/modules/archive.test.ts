import { describe, expect, test } from "bun:test";
import { existsSync, lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { zipContent, zipMembers } from "../../src/modules/archive/zip.ts";
import { Failure } from "../../src/value/failure.ts";
import { isRoot } from "../support/binary.ts";
import { seededRandom } from "../support/random.ts";
import { expectConvergence, expectRefusal } from "./convergence.ts";
import { ScratchMinion } from "./scratch-minion.ts";

const ODD_NAME = '-é; $(touch marker) "a" -> b\nc';
const TEXT = "content ".repeat(100);

/** `script` runs in a folder that holds app/, and makes archives in the one above. */
function withArchive(script: string) {
  const scratch = new ScratchMinion();
  scratch.write(`src/app/${ODD_NAME}`, TEXT, 0o750);
  const { exitCode, stderr } = Bun.spawnSync(["sh", "-ec", script], { cwd: scratch.path("src") });
  if (exitCode !== 0) throw new Error(stderr.toString());
  return scratch;
}

for (const [suffix, program] of Object.entries({ gz: "gzip", bz2: "bzip2", xz: "xz", zst: "zstd" })) {
  test.skipIf(!Bun.which(program))(`archive.extracted converges on a tar.${suffix} (needs ${program})`, () => {
    using scratch = withArchive(`tar -caf ../salt/a.tar.${suffix} app`);
    const name = scratch.path("work", ODD_NAME);
    const reported = { directories_created: [`${name}/`], extracted_files: ["app", `app/${ODD_NAME}`] };
    expectConvergence(scratch, "archive.extracted", { name, source: `salt://a.tar.${suffix}` }, { reported });
    expect([readdirSync(name), lstatSync(`${name}/app/${ODD_NAME}`).mode & 0o777]).toEqual([["app"], 0o750]);
  });
}

test.each([
  ["climbs out", "tar -cPf ../a.tar ../src/app"],
  ["is absolute", "tar -cPf ../a.tar $PWD/app"],
  ["lies behind a link", "ln -s app link; tar -cf ../a.tar link link/*"],
  ["is a hard link to the outside", "touch a; ln a b; tar -cPf ../a.tar --transform 's,^a$,../a,RS' a b"],
])("a member that %s is refused", (_, script) => {
  using scratch = withArchive(script);
  const args = { name: scratch.path("work/out"), source: scratch.path("a.tar"), enforce_toplevel: false };
  expectRefusal(scratch, "archive.extracted", args, "outside the destination");
});

test("nothing is unpacked through a link in the destination", () => {
  using scratch = withArchive("tar -cf ../a.tar app/*; mkdir ../work/out ../work/other");
  symlinkSync("../other", scratch.path("work/out/app"));
  const args = { name: scratch.path("work/out"), source: scratch.path("a.tar") };
  expectRefusal(scratch, "archive.extracted", args, "force: True");
  expect(() => scratch.call("archive.extract", [args.source, args.name])).toThrow("in the way");
  expect(scratch.state("archive.extracted", { ...args, force: true }).result).toBe(true);
  expect([readdirSync(scratch.path("work/other")), readdirSync(args.name)]).toEqual([[], ["app"]]);
});

test("source_hash_update unpacks again for a new hash, and a wrong one leaves what was there", () => {
  using scratch = withArchive("echo 1 >app/v; tar -cf ../1.tar app; echo 2 >app/v; tar -cf ../2.tar app");
  const publish = (version: number) => {
    const bytes = readFileSync(scratch.path(`${version}.tar`));
    const [source, source_hash] = [scratch.write("a.tar", bytes), Bun.CryptoHasher.hash("sha256", bytes, "hex")];
    return { name: scratch.path("work"), source, source_hash, source_hash_update: true, trim_output: 1 };
  };
  const reported = { extracted_files: ["app"] };
  const first = publish(1);
  expectConvergence(scratch, "archive.extracted", first, { reported });
  const second = publish(2);
  expectRefusal(scratch, "archive.extracted", first, "source_hash asks for");
  expectConvergence(scratch, "archive.extracted", second, { reported });
  expect(readFileSync(scratch.path("work/app/v"), "utf8")).toBe("2\n");
});

test.skipIf(!isRoot)("archive.extracted restores the owner, but not through a link (needs root)", () => {
  using scratch = withArchive("touch ../work/other; ln -s ../other app/link; tar -cf ../a.tar app; cp -a app ../work");
  expectConvergence(scratch, "archive.extracted", {
    name: scratch.path("work"),
    source: scratch.path("a.tar"),
    user: 4242,
  });
  expect(["app/link", "other"].map((path) => lstatSync(scratch.path("work", path)).uid)).toEqual([4242, 0]);
});

describe.skipIf(!Bun.which("zip"))("the zip reader (needs zip)", () => {
  test.each(["", "-0", "-fz", "-P secret"])("reads what `zip %s` writes", (options) => {
    using scratch = withArchive(`ln -s /nowhere app/link; zip -qry ${options} ../a.zip app`);
    const name = scratch.path("work");
    const args = { name, source: scratch.path("a.zip"), password: "secret", trim_output: 1 };
    const reported = { extracted_files: ["app/", "List trimmed after 1 files."] };
    expectConvergence(scratch, "archive.extracted", args, { reported });
    expect([readFileSync(`${name}/app/${ODD_NAME}`, "utf8"), lstatSync(`${name}/app/link`).isSymbolicLink()]).toEqual([
      TEXT,
      true,
    ]);
  });

  test("refuses a missing password, and a member that climbs out", () => {
    using scratch = withArchive("zip -qr -P secret ../a.zip app; zip -qr ../b.zip ../src/app");
    const name = scratch.path("work/out");
    expectRefusal(scratch, "archive.extracted", { name, source: scratch.path("a.zip") }, "encrypted");
    expectRefusal(scratch, "archive.extracted", { name, source: scratch.path("b.zip") }, "outside the destination");
  });

  test("gives the right content or a failure, whatever byte is spoilt", () => {
    using scratch = withArchive("zip -q -fz ../a.zip app/*");
    const [whole, random] = [readFileSync(scratch.path("a.zip")), seededRandom(1)];
    for (let index = 0; index < whole.length; index++) {
      const path = scratch.write("spoilt.zip", whole.with(index, random.below(256)));
      let outcome: unknown;
      try {
        outcome = zipMembers(path).every((member) => zipContent(path, member, undefined).toString() === TEXT);
      } catch (error) {
        outcome = error instanceof Failure || error;
      }
      expect(outcome).toBe(true);
    }
  });
});

test("the functions take odd names as operands", () => {
  using scratch = withArchive("");
  const [cwd, tarfile] = [scratch.path("src/app"), scratch.path("work/a.tar")];
  scratch.call("archive.tar", ["cf", tarfile, ["*"]], { cwd });
  scratch.call("archive.gzip", [tarfile]);
  expect(scratch.call("archive.list", [`${tarfile}.gz`])).toEqual([`./${ODD_NAME}`]);
  scratch.call("archive.gunzip", [`${tarfile}.gz`]);
  expect([existsSync(tarfile), existsSync(`${cwd}/marker`)]).toEqual([true, false]);
});
