// Two network namespaces, joined by a wire that delays and loses real packets. They end with their processes.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { isRoot, runProcess, Scratch } from "../support/binary.ts";
import { type Fleet, Running, until } from "../support/fleet.ts";

const SIDES = ["master", "minion"] as const;
const ADDRESSES = { master: "10.77.0.1", minion: "10.77.0.2" };
const PACKAGES = { ip: "iproute2", nft: "nftables", vde_switch: "vde-switch", wirefilter: "vde-wirefilter" };
const LIFETIME_SECONDS = "7200";

function checkNeeds() {
  const missing = Object.entries(PACKAGES).filter(([program]) => !Bun.which(program));
  const needs = [
    !isRoot && "root",
    !existsSync("/dev/net/tun") && "/dev/net/tun",
    missing.length > 0 && `the Debian packages ${missing.map(([, name]) => name).join(", ")}`,
  ].filter(Boolean);
  if (needs.length > 0) throw new Error(`A link of real packets needs ${needs.join(", and ")}.`);
}

export class Wire implements AsyncDisposable {
  private readonly scratch = new Scratch();
  private readonly processes = [];
  private readonly pids = { master: 0, minion: 0 };

  /** The delay and the loss each apply in both directions. */
  static async lay({ delayMs = 0, lossPercent = 0 } = {}) {
    checkNeeds();
    const wire = new Wire();
    try {
      await wire.connect(delayMs);
      for (const side of SIDES) await wire.configure(side, lossPercent);
      return wire;
    } catch (error) {
      await wire[Symbol.asyncDispose]();
      throw error;
    }
  }

  /** Moves the fleet's master to one end, and starts a minion at the other. */
  async join(fleet: Fleet, id: string) {
    const { master } = fleet;
    await master.stop();
    master.configure({ interface: ADDRESSES.master });
    master.launcher = this.enter("master");
    await master.start();
    const minion = fleet.addMinion(id, { master: ADDRESSES.master });
    minion.launcher = this.enter("minion");
    await minion.start();
  }

  /** Until `mend`, each end answers every segment with a reset. */
  reset() {
    return this.filter("add rule ip wire cuts meta l4proto tcp tcp flags & rst == 0 reject with tcp reset");
  }

  /** Until `mend`, nothing arrives. */
  silence() {
    return this.filter("add rule ip wire cuts drop");
  }

  mend() {
    return this.filter("flush chain ip wire cuts");
  }

  /** Whole IP packets, as they arrive at each end and before any is dropped. `up` is towards the master. */
  async carried() {
    const [up, down] = await Promise.all(
      SIDES.map(async (side) => {
        const { nftables } = JSON.parse(await this.run(side, ["nft", "-j", "list counter ip wire arrived"]));
        return nftables.find((item) => item.counter).counter.bytes;
      }),
    );
    return { up, down };
  }

  async [Symbol.asyncDispose]() {
    for (const child of this.processes) child.kill("SIGKILL");
    await Promise.all(this.processes.map((child) => child.exited));
    this.scratch[Symbol.dispose]();
  }

  private async connect(delayMs: number) {
    for (const side of SIDES) {
      const holder = new Running(["unshare", "--net", "sh", "-c", `echo made >&2 && exec sleep ${LIFETIME_SECONDS}`]);
      this.processes.push(holder.child);
      await holder.says("made");
      this.pids[side] = holder.pid;
      await this.run("master", ["ip", "tuntap", "add", `${side}0`, "mode", "tap"]);
    }
    const hub = this.scratch.path("hub");
    this.start(["vde_switch", "--hub", "--tap", "master0", "--sock", hub]);
    await until("the hub's socket", () => existsSync(`${hub}/ctl`));
    const filter = this.start(["wirefilter", "-v", `${hub}:tap://minion0`, "-d", String(delayMs)]);
    const holdsTap = async () =>
      (await runProcess(["grep", "-rqs", "^iff:.minion", `/proc/${filter.pid}/fdinfo`])).status;
    await until("the filter to open its device", async () => (await holdsTap()) === 0);
    await this.run("master", ["ip", "link", "set", "minion0", "netns", String(this.pids.minion)]);
  }

  private async configure(side, lossPercent: number) {
    const other = ADDRESSES[side === "master" ? "minion" : "master"];
    const commands = [
      "link set lo up",
      `address add ${ADDRESSES[side]}/32 dev ${side}0`,
      `link set ${side}0 up`,
      // Linux's default. BBR, which some hosts choose, hardly slows down for loss.
      `route add ${other} dev ${side}0 congctl cubic`,
    ];
    await this.run(side, ["ip", "-batch", "-"], commands.join("\n"));
    const rules = `table ip wire {
      counter arrived {}
      chain cuts {}
      chain input {
        type filter hook input priority 0
        iifname lo accept
        counter name arrived
        ${lossPercent > 0 ? `numgen random mod 100 < ${lossPercent} drop` : ""}
        jump cuts
      }
    }\n`;
    await this.run(side, ["nft", "-f", this.scratch.write("rules", rules)]);
  }

  private async filter(command: string) {
    await Promise.all(SIDES.map((side) => this.run(side, ["nft", command])));
  }

  private enter(side) {
    return ["nsenter", `--net=/proc/${this.pids[side]}/ns/net`];
  }

  /** Both programs end when their input does, so they cannot outlive us. */
  private start(argv) {
    const child = Bun.spawn([...this.enter("master"), ...argv], { stdin: "pipe", stdout: "ignore", stderr: "ignore" });
    this.processes.push(child);
    return child;
  }

  private async run(side, argv, stdin?) {
    const { status, stdout, stderr } = await runProcess([...this.enter(side), ...argv], { stdin });
    assert.equal(status, 0, `${argv.join(" ")}: ${stderr}`);
    return stdout;
  }
}
