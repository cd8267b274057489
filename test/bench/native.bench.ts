// What the addon saves a process that passes returns on, against Bun's own sockets and a msgpack library.
import { decodeDict } from "../../src/value/codec.ts";
import { pack } from "../../src/wire/frame.ts";
import { Scratch } from "../support/binary.ts";
import { summarize } from "./measure.ts";
import { plainSocket } from "./plain-socket.ts";
import type { Report } from "./report.ts";
import { stateReturn } from "./state-return.ts";

export const title = "the addon's sockets and msgpack against plain ones";

const ROUNDS = 5;
const ROUND_MS_MAX = 60_000;
/** `atOnce` returns are under way, as a link's credit would allow, so no relay has to queue more. */
const LOADS = [
  { name: "1 kB, one at a time", bytes: 1000, count: 2000, atOnce: 1 },
  { name: "1 kB, 64 at a time", bytes: 1000, count: 10_000, atOnce: 64 },
  { name: "284 kB", bytes: 284_000, count: 100, atOnce: 4, isLarge: true },
  { name: "50 MB", bytes: 50_000_000, count: 1, atOnce: 1, isLarge: true },
];
const RELAYS = [
  { name: "the addon: sockets, check, find", sockets: "native", handling: "check" },
  { name: "plain: sockets, decode, encode", sockets: "plain", handling: "decode" },
  { name: "the addon's sockets alone", sockets: "native", handling: "none" },
  { name: "plain sockets alone", sockets: "plain", handling: "none" },
];

/** A relay-process.ts, and a connection to it. */
class Relayer implements AsyncDisposable {
  private answer = Promise.withResolvers();
  private onFrame = (_frame: Uint8Array) => {};
  private readonly socket = plainSocket((frame) => this.onFrame(frame));
  private readonly child;

  private constructor(...words) {
    this.child = Bun.spawn([process.execPath, `${import.meta.dir}/relay-process.ts`, ...words], {
      stdio: ["ignore", "inherit", "inherit"],
      ipc: (processorMs) => this.answer.resolve(processorMs),
      onExit: () => this.answer.reject(new Error("A relay has ended.")),
    });
  }

  static async start(path, { sockets, handling }) {
    const relayer = new Relayer(path, sockets, handling);
    await relayer.wait(() => {});
    await Bun.connect({ unix: path, socket: relayer.socket.handlers });
    return relayer;
  }

  /** Gives the relay's processor time and the elapsed time, for each return. */
  async pass(sent: Uint8Array[], expected: Uint8Array, { count, atOnce }) {
    const before = await this.wait(() => this.child.send("time"));
    const start = performance.now();
    let received = 0;
    this.onFrame = (frame) => {
      if (Buffer.compare(frame, expected) !== 0) this.answer.reject(new Error("A return came back changed."));
      else if (++received === count) this.answer.resolve(performance.now() - start);
      else if (received + atOnce <= count) this.socket.write(sent);
    };
    const elapsedMs = await this.wait(() => {
      for (let index = 0; index < atOnce; index++) this.socket.write(sent);
      this.socket.flush();
    });
    const processorMs = (await this.wait(() => this.child.send("time"))) - before;
    return { processorMs: processorMs / count, elapsedMs: elapsedMs / count };
  }

  async [Symbol.asyncDispose]() {
    this.child.kill("SIGKILL");
    await this.child.exited;
  }

  private wait(begin) {
    this.answer = Promise.withResolvers();
    const deadline = setTimeout(() => this.answer.reject(new Error("A relay took too long.")), ROUND_MS_MAX);
    begin();
    return this.answer.promise.finally(() => clearTimeout(deadline));
  }
}

export async function run(report: Report) {
  for (const load of LOADS) await measure(load, report);
}

async function measure(load, report: Report) {
  const body = stateReturn(load.bytes);
  const tags = [...decodeDict(body).keys()];
  const sent = pack({ tag: tags.at(-1) }, body);
  const [unchanged, answered] = [sent, pack({ number: tags.length - 1 }, body)].map((parts) => Buffer.concat(parts));

  using scratch = new Scratch();
  await using stack = new AsyncDisposableStack();
  const relayers = [];
  for (const [index, relay] of RELAYS.entries())
    relayers.push(stack.use(await Relayer.start(scratch.path(`${index}.sock`), relay)));
  const samples = RELAYS.map(() => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, { handling }] of RELAYS.entries())
      samples[index].push(await relayers[index].pass(sent, handling === "none" ? unchanged : answered, load));
  }

  report.note(`${load.name} (${tags.length.toLocaleString("en")} states), processor time for each return:`);
  const [native, plain, nativeSockets, plainSockets] = RELAYS.map(({ name }, index) => {
    const of = (key) => summarize(samples[index].slice(1).map((sample) => sample[key]));
    const { median, least, most } = of("processorMs");
    const [typical, low, high] = [median, least, most].map((ms) => Number(ms.toPrecision(3)));
    const speed = Math.round(body.length / of("elapsedMs").median / 1000);
    report.row(`  ${name}`, `${typical} ms (${low} to ${high}); ${speed} MB a second`);
    return median;
  });
  report.amount("  the sockets' half: plain against the addon", plainSockets / nativeSockets, "times");
  report.amount("  the rest: plain against the addon", (plain - plainSockets) / (native - nativeSockets), "times");
  const label = "  the whole: plain against the addon";
  if (load.isLarge) report.aim(label, plain / native, "times", { atLeast: 5 });
  else report.amount(label, plain / native, "times");
}
