// The load generator: any number of simulated minions on loopback, spread over a few processes.
import { names } from "../chaos/load.ts";

const MINIONS_PER_PROCESS = 5000;
const ORDER_MS_MAX = 600_000;

class Part {
  private answer = Promise.withResolvers();
  /** Real minions have processors of their own, so these give way to the master. */
  readonly child = Bun.spawn(["nice", "-n", "10", process.execPath, `${import.meta.dir}/swarm-process.ts`], {
    stdio: ["ignore", "inherit", "inherit"],
    ipc: ({ result }) => this.answer.resolve(result),
    onExit: () => this.answer.reject(new Error("A process of the swarm has ended.")),
  });

  order(name, argument) {
    this.answer = Promise.withResolvers();
    const deadline = setTimeout(
      () => this.answer.reject(new Error(`The swarm's ${name} took too long.`)),
      ORDER_MS_MAX,
    );
    this.child.send({ name, argument });
    return this.answer.promise.finally(() => clearTimeout(deadline));
  }
}

export class Swarm implements AsyncDisposable {
  private readonly parts: Part[] = [];

  /** `grains` is an encoded mapping. Each minion adds its `id`, a `role` out of four and a `rack` out of 50. */
  async join(ports, count, grains) {
    const ids = names("sim", count);
    while (this.parts.length * MINIONS_PER_PROCESS < count) this.parts.push(new Part());
    const shareOf = (index) => ids.filter((_, number) => number % this.parts.length === index);
    await Promise.all(this.parts.map((part, index) => part.order("join", { ports, ids: shareOf(index), grains })));
  }

  /** Gives each process's result. The orders are in swarm-process.ts. */
  order(name, argument = undefined) {
    return Promise.all(this.parts.map((part) => part.order(name, argument)));
  }

  async [Symbol.asyncDispose]() {
    for (const { child } of this.parts) child.kill("SIGKILL");
    await Promise.all(this.parts.map(({ child }) => child.exited));
  }
}
