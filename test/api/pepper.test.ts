// Debian's salt-pepper, as it comes, against the API.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { runProcess } from "../support/binary.ts";
import { PASSWORD, startApiFleet } from "./support.ts";

const PEPPER = Bun.which("salt-pepper");

describe.skipIf(!PEPPER)(PEPPER ? "pepper" : "pepper (install salt-pepper to run these)", () => {
  let fleet = null;
  beforeAll(async () => {
    fleet = await startApiFleet({ minions: ["web1", "db1"] });
  });
  afterAll(() => fleet[Symbol.asyncDispose]());

  function pepper(words, password = PASSWORD) {
    const login = { SALTAPI_USER: "admin", SALTAPI_PASS: password, SALTAPI_EAUTH: "sharedsecret" };
    const env = { ...login, SALTAPI_URL: fleet.api.url, HOME: fleet.scratch.root, no_proxy: "*" };
    return runProcess([PEPPER, ...words], { env });
  }

  async function returned(...words) {
    const { status, stdout, stderr } = await pepper(words);
    if (status !== 0) throw new Error(stdout + stderr);
    return JSON.parse(stdout).return;
  }

  test("runs a function, by any kind of target", async () => {
    expect(await returned("*", "test.ping")).toEqual([{ web1: true, db1: true }]);
    expect(await returned("-G", "id:db1", "cmd.run", "pwd", "cwd=/usr")).toEqual([{ db1: "/usr" }]);
  });

  test("starts a job and looks it up", async () => {
    const [{ jid, minions }] = await returned("--client=local_async", "web1", "test.echo", "hi");
    expect(minions).toEqual(["web1"]);
    await fleet.reaches(jid, "web1", "returned");
    expect(await returned("--client=runner", "jobs.lookup_jid", `jid=${jid}`)).toEqual([{ web1: "hi" }]);
    expect(await returned("--client=runner", "jobs.lookup_jid", jid)).toEqual([{ web1: "hi" }]);
  });

  test("polls for returns", async () => {
    const { status, stdout } = await pepper(["--fail-if-incomplete", "web1", "test.ping"]);
    expect({ status, stdout }).toEqual({ status: 0, stdout: '"{web1: True}"\n"{Failed: []}"\n' });
  });

  test("runs a batch", async () => {
    expect(await returned("--batch=1", "*", "test.ping")).toEqual([{ db1: true }, { web1: true }]);
  });

  test("runs a wheel function, with a token of its own too", async () => {
    for (const flags of [[], ["--make-token"], ["--run-uri"]]) {
      const [{ data }] = await returned(...flags, "--client=wheel", "key.name_match", "match=web*");
      expect(data).toMatchObject({ success: true, user: "admin", return: { minions: ["web1"] } });
    }
  });

  test("is refused with a wrong password", async () => {
    const { status, stdout, stderr } = await pepper(["*", "test.ping"], "wrong");
    expect(status).not.toBe(0);
    expect(stdout + stderr).toContain("Authentication denied");
  });
});
