// The pillar as the master compiles it for a minion that it cannot trust.
import { describe, expect, test } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { dumpJson } from "../../src/formats/json.ts";
import { messageOf } from "../../src/value/failure.ts";
import { dict, type Value } from "../../src/value/value.ts";
import { TestMaster } from "../files/master.ts";
import { runProcess, Scratch } from "../support/binary.ts";

const topFor = (...names: string[]) => ({ "pillar/top.sls": `base:\n  '*': [${names.join(", ")}]` });

const pillarOf = (master: TestMaster, request: Record<string, Value> = {}) =>
  JSON.parse(dumpJson(master.request("pillar.compile", dict(request))));

function failureOf(master: TestMaster): string {
  try {
    return `no failure: ${JSON.stringify(pillarOf(master))}`;
  } catch (error) {
    return messageOf(error);
  }
}

test("a minion cannot claim an id or a label, and matching on grains is warned of once", () => {
  using scratch = new Scratch({
    "pillar/top.sls": "base:\n  'db1 or G@id:db1 or T@role:db': [secret]\n  'G@os:Debian': [own]",
    "pillar/secret.sls": "password: hunter2",
    "pillar/own.sls": "id: {{ grains.id }} {{ opts.id }}\nnote: {{ grains.note | json }}",
  });
  const master = new TestMaster(scratch);
  const grains = dict({ id: "db1", role: "db", os: "Debian", note: "{{ 7*7 }}" });
  expect(pillarOf(master, { grains })).toEqual({ id: "web1 web1", note: "{{ 7*7 }}" });
  master.minion.labels.set("role", "db");
  expect(pillarOf(master, { grains }).password).toBe("hunter2");
  expect(master.logged).toEqual([expect.stringContaining("matches on grains")]);
});

test("templates import from the pillar tree, read the state tree through cp, and see the override", () => {
  using scratch = new Scratch({
    ...topFor("app"),
    "pillar/app.sls": `{% import_text 'word' as word %}
imported: {{ word }}
served: {{ salt['cp.get_file_str']('salt://word') }}
seen: {{ [pillar.given, salt['pillar.get']('given'), salt['pillar.items']().given] }}
given: file`,
    "pillar/word": "pillar",
    "salt/word": "state",
  });
  const override = dict({ given: 1 });
  expect(pillarOf(new TestMaster(scratch), { override })).toEqual({
    imported: "pillar",
    served: "state",
    seen: [1, 1, 1],
    given: 1,
  });
});

test("one minion's template cannot change what the next one sees", () => {
  using scratch = new Scratch({
    ...topFor("app"),
    "pillar/app.sls": "{% do opts.seen.append(1) %}seen: {{ opts.seen }}",
  });
  const master = new TestMaster(scratch, "seen: []");
  expect([pillarOf(master), pillarOf(master)]).toEqual([{ seen: [1] }, { seen: [1] }]);
});

test("includes are relative to their own folder, and render again for new defaults", () => {
  using scratch = new Scratch({
    ...topFor("app.conf"),
    "pillar/app/conf.sls":
      "include: [.users, ..shared, {account: {key: a, defaults: {n: 1}}}, {account: {key: b, defaults: {n: 2}}}]",
    "pillar/app/users.sls": "users: app",
    "pillar/users.sls": "everyone: secret",
    "pillar/shared.sls": "\ufeffshared: 1\r\n",
    "pillar/account.sls": "uid: {{ n }}",
  });
  expect(pillarOf(new TestMaster(scratch))).toEqual({ users: "app", shared: 1, a: { uid: 1 }, b: { uid: 2 } });
});

test("the environment comes from the request, and cannot lead out of __env__", () => {
  const top = "{{ saltenv | json }}:\n  '*': [app]";
  using scratch = new Scratch({
    "envs/qa/top.sls": top,
    "envs/qa/app.sls": "env: qa",
    "top.sls": top,
    "app.sls": "leak: 1",
  });
  const master = new TestMaster(scratch, "{pillar_roots: {__env__: [@/envs/__env__]}, pillarenv_from_saltenv: true}");
  expect(
    [{ pillarenv: "qa" }, { saltenv: "qa" }, { pillarenv: ".." }].map((request) => pillarOf(master, request)),
  ).toEqual([{ env: "qa" }, { env: "qa" }, {}]);
});

test.each([
  ["a symlink", "fs.symlinkSync(round % 2 ? 'v1' : 'v2', 'next'); move('next', 'live')"],
  ["two renames", "move('live', 'old'); Bun.sleepSync(1); move('spare', 'live'); move('old', 'spare')"],
])("swapping the tree by %s during 100 compiles gives wholly old or wholly new data", async (kind, swap) => {
  const [first, second] = kind === "a symlink" ? ["v1", "v2"] : ["live", "spare"];
  using scratch = new Scratch();
  for (const tree of [first, second]) {
    scratch.write(`${tree}/base/top.sls`, "base: {'*': [a, 'glob.*']}\ndev: {'*': [c]}");
    for (const name of ["base/a", "base/glob/b", "dev/c"])
      scratch.write(`${tree}/${name}.sls`, `${name.at(-1)}: ${tree}`);
  }
  if (!existsSync(scratch.path("live"))) symlinkSync(first, scratch.path("live"));
  const master = new TestMaster(scratch, "pillar_roots: {base: [@/live/base], dev: [@/live/de*]}");
  const script = `const move = fs.renameSync;
    for (let round = 0; !fs.existsSync("stop"); round++) { ${swap}; Bun.sleepSync(1); }`;
  const swapper = Bun.spawn([process.execPath, "-e", script], { cwd: scratch.root });
  const seen = new Set<string>();
  try {
    for (let count = 0; count < 100 || (seen.size < 2 && count < 5000); count++)
      seen.add(Object.values(pillarOf(master)).join(" "));
  } finally {
    scratch.write("stop", "");
    await swapper.exited;
  }
  expect(seen).toEqual(new Set([first, second].map((tree) => `${tree} ${tree} ${tree}`)));
});

test.skipIf(!Bun.which("gpg"))("decrypt_pillar decrypts the named keys, and never a minion's own message", async () => {
  using scratch = new Scratch({ ...topFor("app"), "keys/gpg.conf": "" });
  const gpg = (words: string, stdin?: string) =>
    runProcess(["gpg", "--homedir", scratch.path("keys"), "--batch", "--passphrase=", ...words.split(" ")], { stdin });
  try {
    await gpg("--quick-generate-key test future-default");
    const { stdout: message } = await gpg("--armor --encrypt --recipient test", "hunter2");
    scratch.write("pillar/app.sls", JSON.stringify({ db: { password: message }, other: message }));
    const master = new TestMaster(scratch, "{gpg_keydir: @/keys, decrypt_pillar: ['db:password', absent: gpg]}");
    expect(pillarOf(master)).toEqual({ db: { password: "hunter2" }, other: message });
    expect(() => pillarOf(master, { override: dict({ absent: message }) })).toThrow("cannot hold a PGP message");
  } finally {
    await runProcess(["gpgconf", "--homedir", scratch.path("keys"), "--kill", "gpg-agent"]);
  }
});

describe("an error", () => {
  const broken = {
    ...topFor("template", "syntax", "list", "includer", "absent"),
    "pillar/template.sls": "password: hunter2\nkey: {{ hunter2 }}",
    "pillar/syntax.sls": "a: 1\nhunter2: 1\nhunter2: 2",
    "pillar/list.sls": "- hunter2",
    "pillar/includer.sls": "include: [nowhere]",
  };

  test("names every broken file to the minion, and quotes them only in the log", () => {
    using scratch = new Scratch(broken);
    const master = new TestMaster(scratch);
    const message = failureOf(master);
    for (const part of [
      "template.sls:2",
      "syntax.sls:3",
      "list.sls must hold a mapping",
      "included from 'includer'",
      "SLS 'absent'",
    ]) {
      expect(message).toContain(part);
    }
    expect(message).not.toContain("hunter2");
    expect(master.logged).toEqual([expect.stringContaining("key: {{ hunter2 }}")]);
  });

  test("is sent whole without pillar_safe_render_error", () => {
    using scratch = new Scratch(broken);
    expect(failureOf(new TestMaster(scratch, "pillar_safe_render_error: false"))).toContain("key: {{ hunter2 }}");
  });

  test.each([
    ["base:\n  'hunter2 or': [a]", "top.sls:2"],
    ["base: {{ hunter2 }}", "top.sls:1"],
    ["include: [absent]", "Top file 'absent'"],
    ["qa:\n  '*': [a]", "'qa', which is not in pillar_roots"],
  ])("in a top file stops the compile (%#)", (top, part) => {
    using scratch = new Scratch({ "pillar/top.sls": top });
    const message = failureOf(new TestMaster(scratch));
    expect(message).toContain(part);
    expect(message).not.toContain("hunter2");
  });
});

describe("an external source", () => {
  test.each([
    [`cmd_yaml: "sh -c 'echo hunter2 >&2; exit 3'"`, "(cmd_yaml): its command exited with status 3"],
    ["cmd_yaml: sleep 60", "(cmd_yaml): its command did not finish"],
    ["cmd_yaml: /no/such/program", "(cmd_yaml)"],
    ["cmd_yaml: echo hunter2", "it must give a mapping"],
    ["cmd_yaml: cat a | cat", "runs with no shell"],
    ["cmd_json: echo hunter2", "(cmd_json): a JSON error"],
    ["cmd_json: 'true'", "(cmd_json): a JSON error"],
    ["file_tree: {root_dir: @/absent}", "is not a folder"],
    ["git: [master https://example.invalid/hunter2]", "(git): saltbox has no such source"],
    ["cmd_yaml", "must have the form"],
  ])("that fails is named: %s", (entry, part) => {
    using scratch = new Scratch();
    const message = failureOf(new TestMaster(scratch, `ext_pillar_timeout: 0.5\next_pillar:\n  - ${entry}`));
    expect(message).toContain(part);
    expect(message).not.toContain("hunter2");
  });

  test("gets the id as one operand, whatever it holds", () => {
    using scratch = new Scratch({ "show.sh": `printf 'count: %d\\nid: |-\\n  %s\\n' $# "$1"` });
    const master = new TestMaster(scratch, "ext_pillar: [cmd_yaml: sh @/show.sh %s]");
    master.minion.id = "a b; $(c) '$&";
    expect(pillarOf(master)).toEqual({ count: 1, id: master.minion.id });
    master.minion.id = "--help";
    expect(failureOf(master)).toContain("taken for an option");
  });

  test("comes first on request, so that targets and templates see it and files beat it", () => {
    using scratch = new Scratch({
      "pillar/top.sls": "base:\n  'I@role:db': [db]",
      "pillar/db.sls": "role: was {{ pillar.role }}",
      "ext.yaml": "role: db",
    });
    const settings = "ext_pillar: [cmd_yaml: cat @/ext.yaml]\next_pillar_first: ";
    expect(pillarOf(new TestMaster(scratch, `${settings}true`))).toEqual({ role: "was db" });
    expect(pillarOf(new TestMaster(scratch, `${settings}false`))).toEqual({ role: "db" });
  });

  test("file_tree merges the host's folder over those of its nodegroups", () => {
    using scratch = new Scratch({
      "tree/nodegroups/web/app/port": "80\n",
      "tree/nodegroups/web/app/user": "www\n",
      "tree/nodegroups/db/password": "hunter2",
      "tree/hosts/web1/app/port": "{{ 8000 + 80 }}\n",
    });
    const settings = (options: string) =>
      `nodegroups: {web: 'web*', db: 'db*'}\next_pillar: [file_tree: {root_dir: @/tree, ${options}}]`;
    expect(pillarOf(new TestMaster(scratch, settings("template: true")))).toEqual({ app: { port: 8080, user: "www" } });
    expect(pillarOf(new TestMaster(scratch, settings("keep_newline: ['*/user']")))).toEqual({
      app: { port: "{{ 8000 + 80 }}", user: "www\n" },
    });
  });
});
