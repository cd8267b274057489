// The returners that pass a return on as JSON, and how settings are found.
import { expect, test } from "bun:test";
import { chmodSync, chownSync, lchownSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { isRoot } from "../support/binary.ts";
import { until } from "../support/fleet.ts";
import { LoneHost, linesOf, webServer } from "./support.ts";

test("rawfile_json adds a line for each return, even after half a line", async () => {
  using host = new LoneHost();
  const path = host.path("var/log/saltbox/events");
  await host.call({ return: ["rawfile_json"] }, "--return=rawfile_json", "--set-metadata={a: 1}", "test.echo", "é\nx");
  const jid = expect.stringMatching(/^\d{20}$/);
  const record = { fun: "test.echo", fun_args: ["é\nx"], return: "é\nx", metadata: { a: 1 } };
  expect(linesOf(path)).toEqual([{ ...record, id: "web1", jid, retcode: 0, success: true }]);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  host.write("var/log/saltbox/events", '{"half');
  await host.call({ return: "rawfile_json" }, "test.ping");
  expect(host.read("var/log/saltbox/events")).toMatch(/^\{"half\n\{"success": true.*\}\n$/);
});

test("settings come from the configuration, then grains, then pillar", async () => {
  using host = new LoneHost({ "pillar/top.sls": "base: {'*': [own]}" });
  host.write("pillar/own.sls", `rawfile_json.filename: ${host.path("of-pillar")}`);
  const key = "rawfile_json.filename";
  const grains = { [key]: host.path("of-grains") };
  for (const settings of [{}, { grains }, { grains, [key]: host.path("of-config") }])
    await host.call(settings, "--return=rawfile_json", "test.ping");
  expect(["pillar", "grains", "config"].map((name) => linesOf(host.path(`of-${name}`)).length)).toEqual([1, 1, 1]);
});

test.skipIf(!isRoot)("another user's link, or file in a shared folder, is refused (needs root)", async () => {
  using host = new LoneHost({ "salt/s.sls": "x: test.succeed_with_changes", kept: "kept" });
  mkdirSync(host.path("shared"));
  chmodSync(host.path("shared"), 0o1777);
  symlinkSync(host.path("kept"), host.path("shared/link"));
  lchownSync(host.path("shared/link"), 12345, 12345);
  chownSync(host.write("shared/file", ""), 12345, 12345);
  for (const path of [host.path("shared/link"), host.path("shared/file")]) {
    const settings = { "rawfile_json.filename": path, "highstate.file_output": path };
    const { stderr } = await host.call(settings, "--return=rawfile_json,highstate", "state.apply", "s");
    expect(stderr.match(/ERROR The returner failed: .*user 12345/g)).toHaveLength(2);
  }
  expect([host.read("kept"), host.read("shared/file")]).toEqual(["kept", ""]);
});

test("syslog gets the priority, the tag and whole JSON", async () => {
  using host = new LoneHost();
  const received = [];
  const socket = host.path("log");
  using _ = Bun.listen({ unix: socket, socket: { data: (_, bytes) => void received.push(`${bytes}`) } });
  const syslog = { socket, level: "LOG_ERR", facility: "LOG_LOCAL3", tag: "mine", options: ["LOG_PID"] };
  async function send(text) {
    received.length = 0;
    const { stderr } = await host.call({ syslog }, "--return=syslog", "test.arg", text);
    const [, json] = await until("a message", () => /^<155>.{15} mine\[\d+\]: (\{.*\})\n$/.exec(received.join("")));
    return { stderr, record: JSON.parse(json) };
  }
  expect(await send("x".repeat(9000))).toMatchObject({ stderr: "", record: { return: { args: ["x".repeat(9000)] } } });
  const { stderr, record } = await send("x".repeat(70_000));
  expect(record).toMatchObject({ fun: "test.arg", return: "VALUE_TRIMMED" });
  expect(stderr).toContain("went without its return");
  const missing = await host.call({ "syslog.socket": host.path("none") }, "--return=syslog", "test.ping");
  expect(missing).toMatchObject({ status: 0, stderr: expect.stringContaining(host.path("none")) });
});

test("a webhook is posted to, and its failures name no secret", async () => {
  using host = new LoneHost();
  using server = webServer();
  const post = async (webhook) => (await host.call({ webhook }, "--return=webhook", "test.ping")).stderr;
  expect(await post({ url: server.url, headers: { "X-Token": "secret" } })).toBe("");
  const headers = { "x-token": "secret", "content-type": "application/json" };
  expect(server.posts).toMatchObject([{ method: "POST", headers, body: { id: "web1", return: true } }]);

  const withSecrets = (status) => `${server.url.replace("//", "//ann:secret@")}/${status}/secret?secret`;
  for (const [settings, message] of [
    [{ url: withSecrets(500) }, `Cannot post to ${server.url}: the server answered 500.`],
    [{ url: withSecrets(302) }, "answered 302"],
    [{ url: withSecrets(200).replace("http", "https") }, "Cannot post to https://127.0.0.1"],
    [{ url: "secret" }, "must be an http://"],
    [{ url: server.url, headers: { a: "secret\r\nb: c" } }, "HTTP does not allow"],
    [{}, "'webhook.url' is required"],
  ]) {
    const stderr = await post(settings);
    expect(stderr).toContain(message);
    expect(stderr).not.toContain("secret");
  }
  expect(server.posts).toHaveLength(3);
});
