import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { IniDocument } from "../../src/modules/ini/document.ts";
import { seededRandom } from "../support/random.ts";
import { expectConvergence, expectRefusal } from "./convergence.ts";
import { ScratchMinion } from "./scratch-minion.ts";

const read = (path: string) => readFileSync(path, "utf8");

describe("ini", () => {
  test("the states settle, and keep comments, repeated keys and indented options", () => {
    using minion = new ScratchMinion();
    const name = minion.write(
      "work/a.ini",
      "top=1\n[a]\nuse=x\nuse=y\n#port = 0\n; why\n[b]\n  k=1\n  j=2\n[old]\nk=v\n",
    );
    const sections = { a: { port: 80 }, b: { n: "$(x); y" } };
    const added = (after: unknown) => ({ before: null, after });
    expectConvergence(
      minion,
      "ini.options_present",
      { name, sections },
      { reported: { a: { port: added("80") }, b: { n: added("$(x); y") } } },
    );
    expectConvergence(
      minion,
      "ini.options_absent",
      { name, sections: { b: ["j"], top: null } },
      { reported: { b: { j: "2" }, top: "1" } },
    );
    expectConvergence(
      minion,
      "ini.sections_present",
      { name, sections: ["a", "new"] },
      { reported: { new: added({}) } },
    );
    expectConvergence(minion, "ini.sections_absent", { name, sections: ["old"] }, { reported: { old: { k: "v" } } });
    expect(read(name)).toBe("[a]\nuse = x\nuse = y\nport = 80\n; why\n\n[b]\n  k = 1\n  n = $(x); y\n\n[new]\n");
  });

  test("an encoding and CRLF are kept", () => {
    using minion = new ScratchMinion();
    const file = minion.write("work/a.ini", Buffer.from("[a]\r\nk=\xe9\r\n", "latin1"));
    minion.call("ini.set_option", [file, { a: { j: "ü" } }], { encoding: "latin-1", no_spaces: true });
    expect(readFileSync(file, "latin1")).toBe("[a]\r\nk=\xe9\r\nj=\xfc\r\n");
    expect(minion.call("ini.get_ini", [file], { encoding: "latin-1" })).toEqual({ a: { k: "é", j: "ü" } });
  });

  test("text cannot become a second option or a heading", () => {
    using minion = new ScratchMinion();
    const name = minion.write("work/a.ini", "[a]\n");
    expectRefusal(minion, "ini.options_present", { name, sections: { a: { k: "1\nadmin = 1" } } }, "Indent");
    expectRefusal(minion, "ini.options_present", { name, sections: { a: { "k=1": 2 } } }, "cannot be the key");
    expectRefusal(minion, "ini.sections_present", { name, sections: ["a]\n[b"] }, "cannot be the name");
  });

  test("what is written reads back the same", () => {
    const random = seededRandom(3);
    const lines = ["[a]", "[b]", "k=1", "j = a=b", "e=", "  more", "  i=1", "# c", "#k=0", "", "flag"];
    const data = ({ top, sections }: IniDocument) => [top, ...sections.values()].map((section) => section.options());
    for (let round = 0; round < 500; round++) {
      // Merging a repeated section can turn an indented option into the rest of a value.
      const text = [...new Set(Array.from({ length: random.below(9) }, () => random.pick(lines)))].join("\n");
      const document = new IniDocument(text, "=");
      expect(data(new IniDocument(document.text(true), "="))).toEqual(data(document));
    }
  });
});

/** A minion whose setting `key` names a scratch file. */
class TableMinion extends ScratchMinion {
  readonly table: string;

  /** The file has a folder of its own, since the setting is needed before the minion's exists. */
  constructor(
    key: string,
    content: string,
    private readonly holder = new ScratchMinion(),
  ) {
    const table = holder.write("work/table", content);
    super({ [key]: table });
    this.table = table;
  }

  override snapshot(): string[] {
    return this.holder.snapshot();
  }

  override [Symbol.dispose](): void {
    this.holder[Symbol.dispose]();
    super[Symbol.dispose]();
  }
}

describe("hosts", () => {
  test("the states settle", () => {
    using minion = new TableMinion("hosts.file", "# local\r\n192.0.2.1 a b # x # y\r\n192.0.2.2 c");
    expectConvergence(minion, "host.absent", { name: "a", ip: "192.0.2.1" }, { reported: { host: "a" } });
    expectConvergence(minion, "host.present", { name: "c", ip: ["::1", "192.0.2.3"], clean: true });
    expectConvergence(
      minion,
      "host.only",
      { name: "::1", hostnames: ["d", "e"] },
      { reported: { "::1": { old: "c", new: "d e" } } },
    );
    expect(minion.call("hosts.list_hosts")).toEqual({
      "comment-0": ["# local"],
      "192.0.2.1": { aliases: ["b"], comment: "x # y" },
      "::1": { aliases: ["d", "e"] },
      "192.0.2.3": { aliases: ["c"] },
    });
    expect(minion.state("host.present", { name: "c", ip: "::1" }).warnings).toEqual([
      expect.stringContaining("192.0.2.3"),
    ]);
  });

  test("text cannot become a second line", () => {
    using minion = new TableMinion("hosts.file", "");
    expectRefusal(minion, "host.present", { name: "a\n192.0.2.9 bank", ip: "192.0.2.1" }, "'name' must be");
    expectRefusal(minion, "host.present", { name: "a", ip: "192.0.2.1", comment: "b\nc" }, "'comment' must be");
    expectRefusal(minion, "host.present", { name: "a", ip: "-x; $(y)" }, "not an IP address");
  });
});

describe("aliases", () => {
  /** Puts a stub in the place of the host's own newaliases, and notes each run of it. */
  function stubNewaliases() {
    const [folder, path] = [new ScratchMinion(), process.env.PATH];
    folder.write("newaliases", `#!/bin/sh\n: > ${folder.path("ran")}\n`, 0o755);
    process.env.PATH = folder.root;
    return {
      hasRun: () => existsSync(folder.path("ran")),
      [Symbol.dispose]() {
        process.env.PATH = path;
        folder[Symbol.dispose]();
      },
    };
  }

  test("the states settle, keep continued lines and rebuild the database", () => {
    using minion = new TableMinion("aliases.file", "# mail\nall: a,\n  b\nroot:  old # why\ngone: x\n");
    using newaliases = stubNewaliases();
    minion.state("alias.absent", { name: "gone" }, true);
    expect(newaliases.hasRun()).toBe(false);
    expectConvergence(minion, "alias.present", { name: "root", target: ["a", "b"] }, { reported: { alias: "root" } });
    expectConvergence(minion, "alias.absent", { name: "gone" }, { reported: { alias: "gone" } });
    expectRefusal(minion, "alias.present", { name: "a", target: "b\nroot: c" }, "'target' must be");
    expect(read(minion.table)).toBe("# mail\nall: a,\n  b\nroot: a, b # why\n");
    expect(minion.call("aliases.list_aliases")).toEqual({ all: "a, b", root: "a, b" });
    expect(newaliases.hasRun()).toBe(true);
  });
});
