// Any number of scripted Salt minions, whose sockets and ciphers run in one Node process.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { type Fleet, until } from "../support/fleet.ts";

/** Stand-ins for what JSON cannot carry. Bytes in a reply come back in the form of `bytes`. */
export const bytes = (data) => ({ $bytes: Buffer.from(data).toString("hex") });
export const packed = (hex) => ({ $packed: hex });
export const textOfSize = (size) => ({ $filler: size });
export const bufferOf = (value) => (value.$bytes === undefined ? Buffer.from(value) : Buffer.from(value.$bytes, "hex"));

const OWN_FUNCTIONS = ["grains.items", "saltutil.find_job"];

export class ScriptedMinion {
  /** Every publish that it could open, the master's own questions included. */
  readonly published = [];
  /** The jobs that it took and has not returned, by jid. `saltutil.find_job` finds these. */
  readonly running = new Map();
  /** While true, it answers no publish. */
  isDeaf = false;
  grains;
  /** Gives a job's return. With undefined, the job keeps running until `sendReturn`. */
  answer = (_job) => true;

  constructor(
    readonly id,
    readonly call,
    private readonly fleet: Fleet,
  ) {
    this.grains = { id, saltversion: "3006.16" };
  }

  /** The publishes that are not the master's own questions. */
  get jobs() {
    return this.published.filter(({ jid, fun }) => !(jid.startsWith("0") && OWN_FUNCTIONS.includes(fun)));
  }

  publicKey() {
    return this.call("publicKey");
  }

  privateKey() {
    return this.call("privateText");
  }

  /** Resolves to the reply's fields, with `aes` and `session` decrypted. */
  signIn(fields = {}) {
    return this.call("signIn", fields);
  }

  /** Resolves once the master has tied the subscription to this id. It dials again by itself after a cut. */
  async subscribe({ isFiltering = false, isAwaited = true } = {}) {
    const { master } = this.fleet;
    const mark = master.process.stderr.length;
    await this.call("subscribe", { isFiltering });
    const isTied = () => !isAwaited || master.process.stderr.includes(`Minion connected. minion=${this.id} `, mark);
    await until(() => `${this.id} to connect:\n${master.process.stderr.slice(mark)}`, isTied);
  }

  unsubscribe() {
    return this.call("unsubscribe");
  }

  /**
   * Resolves to the opened reply, or to "bad load". `fields` may replace id, tok, ts and nonce. The options are fields
   * for the `envelope`, names to go `without`, and `isRetried: false` not to sign in again after "bad load".
   */
  request(cmd, fields = {}, options = {}) {
    return this.call("request", { cmd, ...fields }, options);
  }

  /** Sends the very bytes of the last request again. */
  replay() {
    return this.call("replay");
  }

  /** Sends any value as a whole request. */
  raw(value) {
    return this.call("raw", value);
  }

  sendReturn({ jid, fun, arg = [] }, value, fields = {}) {
    this.running.delete(jid);
    return this.request("_return", { jid, fun, fun_args: arg, return: value, retcode: 0, success: true, ...fields });
  }

  nextJob(fun) {
    return until(`${this.id} to get ${fun}`, () => [...this.running.values()].find((job) => job.fun === fun));
  }

  async take(job) {
    this.published.push(job);
    if (this.isDeaf || (job.tgt_type === "list" && !job.tgt.includes(this.id))) return;
    if (job.fun === "grains.items") return this.sendReturn(job, this.grains);
    if (job.fun === "saltutil.find_job") {
      const found = this.running.get(job.arg[0]);
      return this.sendReturn(job, found ? { ...found, pid: 4242 } : {});
    }
    this.running.set(job.jid, job);
    const value = await this.answer(job);
    if (value !== undefined) return this.sendReturn(job, value);
  }
}

export class SaltClient implements AsyncDisposable {
  private readonly child;
  private readonly minions: ScriptedMinion[] = [];
  private readonly waiters = new Map();
  private calls = 0;

  /** `ports` are the master's `bridgeSettings()`, or a relay's. */
  constructor(
    private readonly fleet: Fleet,
    { publish_port, ret_port },
  ) {
    const argv = ["node", `${import.meta.dir}/client-process.mjs`, JSON.stringify({ publish_port, ret_port })];
    this.child = Bun.spawn(argv, { stdin: "pipe", stdout: "pipe", stderr: "inherit" });
    createInterface({ input: Readable.fromWeb(this.child.stdout) }).on("line", (line) => {
      const { call, result, error, handle, job } = JSON.parse(line);
      // As with a real minion, a return that gets no answer is lost.
      if (job) return void this.minions[handle].take(job).catch(() => {});
      if (error) this.waiters.get(call).reject(new Error(error));
      else this.waiters.get(call).resolve(result);
      this.waiters.delete(call);
    });
  }

  /** It has said nothing yet. Minions with the same name for their `key` share one RSA key, which saves time. */
  minion(
    id,
    { version = 3, key = "shared", hash = "SHA1", grains = {}, answer = undefined, address = "127.0.0.1" } = {},
  ) {
    const head = { handle: this.minions.length, settings: { id, version, key, hash, address } };
    const call = (method, ...args) => {
      const waiter = Promise.withResolvers();
      this.waiters.set(this.calls, waiter);
      this.child.stdin.write(`${JSON.stringify({ ...head, call: this.calls++, method, args })}\n`);
      this.child.stdin.flush();
      return waiter.promise;
    };
    const minion = new ScriptedMinion(id, call, this.fleet);
    Object.assign(minion.grains, grains);
    if (answer) minion.answer = answer;
    this.minions.push(minion);
    return minion;
  }

  /** Gives a stand-in for a large value, which is then packed only once. */
  keep(value) {
    return this.minion("").call("keep", value);
  }

  /** A minion that takes jobs. The master must accept its key. */
  async join(id, options = {}) {
    const minion = this.minion(id, options);
    const reply = await minion.signIn();
    if (!reply.aes) throw new Error(`${id} was not let in: ${JSON.stringify(reply)}`);
    await minion.subscribe(options);
    return minion;
  }

  async [Symbol.asyncDispose]() {
    this.child.kill("SIGKILL");
    await this.child.exited;
  }
}
