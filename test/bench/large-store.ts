// Writes the store of a large fleet, with no minion running.
import { openStore } from "../../src/store/open.ts";
import { encode } from "../../src/value/codec.ts";
import { jidAt } from "../../src/value/jid.ts";
import { dict } from "../../src/value/value.ts";
import { numbers } from "./support.ts";

export const HOSTS = 10_000;
export const JOBS = 100_000;
/** The newest jobs ran on every host, and the others on one each. */
export const WIDE_JOBS = 10;
const JOBS_A_WRITE = 5000;

export const idOf = (n: number) => `${n % 2 === 0 ? "web" : "db"}${String(n).padStart(5, "0")}`;

const filler = Object.fromEntries(numbers(80).map((n) => [`grain_${n}`, `the value of grain ${n}`]));

function minion(n: number, now: number) {
  const id = idOf(n);
  const grains = dict({ ...filler, os: "Debian", osrelease: "13", cpuarch: "x86_64", fqdn: `${id}.example.com` });
  const presence = { isConnected: false, lastSeenAt: now, closeReason: "it stopped", release: "0.1.0" };
  return [
    { op: "putKey", key: { id, state: "accepted", publicKey: Bun.SHA256.hash(id, "hex") } },
    { op: "putMinion", id, presence, grains: encode(grains), labels: encode(dict({ rack: `r${n % 100}` })) },
  ];
}

const stateReturn = (result: boolean) =>
  encode(dict({ "test_|-app_|-app_|-nop": dict({ result, comment: "Done.", changes: dict(), __run_num__: 0 }) }));

/** Gives the jid of the newest job, in which every hundredth host failed. */
export async function fillStore(dataDir: string): Promise<string> {
  const store = await openStore(dataDir, 5000);
  const now = Date.now();
  const call = encode(dict({ arg: ["app"] }));
  const bodies = [stateReturn(true), stateReturn(false)];
  const timeOf = (index: number) => now - (JOBS - index) * 10;

  function job(index: number) {
    const [at, isWide] = [timeOf(index), index >= JOBS - WIDE_JOBS];
    const [jid, ran] = [jidAt(at), isWide ? numbers(HOSTS) : [index % HOSTS]];
    const target = isWide ? "*" : idOf(ran[0]);
    const record = { jid, requestId: jid, fun: "state.apply", user: "root", target, targetType: "glob", createdAt: at };
    const hosts = ran.map((n) => ({ minion: idOf(n), status: "sent", cause: "", sentAt: at, changedAt: at }));
    const returns = hosts.map((host, place) => {
      const failed = Number(isWide && place % 100 === 0);
      const states = { total: 1, failed, changed: 0, pending: 0, isDryRun: false };
      const ended = { ...host, status: "returned", retcode: 2 * failed, success: !failed, hasBody: true, states };
      return { op: "updateHost", jid, host: ended, body: bodies[failed] };
    });
    return [{ op: "addJob", job: { ...record, timeoutMs: 5000, follow: false }, call, hosts }, ...returns];
  }

  await store.write(numbers(HOSTS).flatMap((n) => minion(n, now)));
  for (let from = 0; from < JOBS; from += JOBS_A_WRITE)
    await store.write(numbers(JOBS_A_WRITE).flatMap((n) => job(from + n)));
  await store.close();
  return jidAt(timeOf(JOBS - 1));
}
