// The `highstate` returner's reports, in files and by mail.
import { expect, test } from "bun:test";
import { existsSync, statSync } from "node:fs";
import { runProcess } from "../support/binary.ts";
import { LoneHost, mailServer } from "./support.ts";

const STATES = {
  "salt/same.sls": "calm: test.succeed_without_changes",
  "salt/changed.sls": "busy: test.succeed_with_changes",
  "salt/failed.sls": `"<b>id</b>": {test.configurable_test_state: [result: False, comment: "<script>é</script>"]}`,
  "salt/broken.sls": "{% if %}",
};

const apply = (host, highstate, ...words) => host.call({ highstate }, "--return=highstate", "state.apply", ...words);
const toFile = (host) => ({ file_output: host.path("out/{id}.rpt"), report_format: "json" });
const sectionsOf = (host) => Object.assign({}, ...JSON.parse(host.read("out/web1.rpt")));

test("a report has Salt's shape, and is private", async () => {
  using host = new LoneHost(STATES);
  const { stderr } = await apply(host, { ...toFile(host), success_function: "test.ping" }, "same,changed");
  expect(stderr).toBe("");
  const { extra, stats, job, states } = sectionsOf(host);
  expect(extra).toEqual([{ "test.ping": true }]);
  expect(stats).toMatchObject([{ total: 2 }, { failed: 0 }, { unchanged: 1 }, { changed: 1 }, {}]);
  expect(job.slice(0, 2)).toEqual([{ function: "state.apply" }, { arguments: ["same,changed"] }]);
  expect(states.map((state) => state.__style__)).toEqual(["unchanged", "changed"]);
  expect(states[1].busy.slice(0, 3)).toEqual([
    { function: "test.succeed_with_changes" },
    { name: "busy" },
    { result: true },
  ]);
  expect(statSync(host.path("out/web1.rpt")).mode & 0o777).toBe(0o600);
});

test.each([
  ["same", {}, false],
  ["same", { report_everything: true }, true],
  ["changed", { report_changes: false }, false],
  ["broken", { report_changes: false, failure_function: "no.such" }, true],
  ["broken", { report_failures: false }, false],
])("%s with %j is reported: %p", async (sls, settings, isReported) => {
  using host = new LoneHost(STATES);
  await apply(host, { ...toFile(host), ...settings }, sls);
  expect(existsSync(host.path("out/web1.rpt"))).toBe(isReported);
  if (isReported && sls === "broken") expect(sectionsOf(host).errors[0]).toContain("broken");
});

test("without settings, it only says what to set", async () => {
  using host = new LoneHost(STATES);
  const { status, stderr } = await apply(host, undefined, "changed");
  expect(status).toBe(0);
  expect(stderr).toMatch(/^\S+ WARNING The report has nowhere to go.* returner=highstate\n$/);
});

test("HTML escapes what came from states", async () => {
  using host = new LoneHost(STATES);
  await apply(host, { ...toFile(host), report_format: "html" }, "failed");
  expect(host.read("out/web1.rpt")).toContain("&lt;script&gt;é&lt;/script&gt;");
  expect(host.read("out/web1.rpt")).not.toMatch(/<script|<b>/);
});

const byMail = (server) => ({
  report_delivery: "smtp",
  smtp_server: server.address,
  smtp_sender: "Salt <salt@example.com>",
  smtp_recipients: "a@example.com, b@example.com",
});

test("a grain cannot add a header to a mail", async () => {
  using host = new LoneHost({ ...STATES, "etc/grains": 'note: "x\\r\\nBcc: c@example.com"' });
  using server = await mailServer();
  const { stderr } = await apply(host, { ...byMail(server), smtp_failure_subject: "{id} failed {note}" }, "failed");
  expect(stderr).not.toContain("returner");
  expect(server.commands.map(({ line }) => line).filter((line) => /^(MAIL|RCPT)/.test(line))).toEqual([
    "MAIL FROM:<salt@example.com>",
    "RCPT TO:<a@example.com>",
    "RCPT TO:<b@example.com>",
  ]);
  expect(server.mails[0]).toContain("\r\nSubject: web1 failed x Bcc: c@example.com\r\n");
  expect(server.mails[0]).not.toMatch(/^Bcc/m);
});

test("a faulty or refused address is logged", async () => {
  using host = new LoneHost(STATES);
  using server = await mailServer();
  const sendTo = (smtp_recipients) => apply(host, { ...byMail(server), smtp_recipients }, "changed");
  expect((await sendTo("a@example.com\r\nRSET")).stderr).toContain("holds a line break");
  expect((await sendTo(["a@example.com", "nobody@example.com"])).stderr).toContain("not for nobody@example.com");
  expect(server.mails).toHaveLength(1);
});

test("a password is sent only after STARTTLS, to a trusted server, and is never logged", async () => {
  using host = new LoneHost(STATES);
  const words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=mail";
  await runProcess(["openssl", ...words.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"], { cwd: host.root });
  using server = await mailServer({ key: host.read("key"), cert: host.read("cert") });
  using plain = await mailServer();
  const login = { smtp_username: "ann", smtp_password: "hunter2", smtp_ca_bundle: host.path("cert") };
  const send = async (changes) => (await apply(host, { ...byMail(server), ...login, ...changes }, "changed")).stderr;
  const logins = () => [...server.commands, ...plain.commands].filter(({ line }) => line.startsWith("AUTH"));

  expect(await send({ smtp_ca_bundle: null })).toMatch(/Cannot send mail.*certificate/);
  expect(await send({ smtp_server: server.address.replace("127.0.0.1", "localhost") })).toMatch(/Cannot send.*cert/);
  expect(await send({ smtp_server: plain.address })).toMatch(/Cannot send mail.*STARTTLS/);
  expect(logins()).toEqual([]);
  expect(await send({ smtp_password: "wrong" })).toMatch(/: it refused the user name or the password. jid=/);
  expect(await send({})).toBe("");
  expect(logins().map(({ isSecure }) => isSecure)).toEqual([true, true]);
  expect(server.mails).toHaveLength(1);
});
