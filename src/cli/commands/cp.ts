// `saltbox cp`: sends files from this host to minions, one job for each piece.
import { basename } from "node:path";
import { type MasterConfig, masterKeys } from "../../config/master.ts";
import { toArgList } from "../../formats/call.ts";
import { encode } from "../../value/codec.ts";
import { type Dict, dict, isDict, type Value } from "../../value/value.ts";
import { followJob, submitJob } from "../../wire/follow-job.ts";
import { hostValue } from "../../wire/host-result.ts";
import { MasterClient } from "../../wire/master-client.ts";
import { defineCommand, type FlagValues, flag, flagGroup, UsageFailure } from "../flags.ts";
import { createPrinter } from "../output/index.ts";
import { loadConfig } from "../settings.ts";
import { configFlags, loggingFlags, outputFlags } from "../shared-flags.ts";
import { printNotice } from "../stdio.ts";
import { NO_MATCH, readTarget, STATUS_NO_MATCH, targetFlags } from "../target-flags.ts";
import { listShipments, MissingSource, piecesOf, type Shipment } from "./cp-sources.ts";
import { type Courier, copyToSalt, NO_FOLDER } from "./cp-to-salt.ts";
import { runFlags } from "./run-flags.ts";

/** As in Salt. */
const STATUS_NO_SOURCE = 42;

const { compound } = targetFlags;

const cpFlags = {
  chunked: flag.switch("-C, --chunked", "Also copy folders and permissions, and make missing folders."),
  noCompression: flag.switch("-n, --no-compression", "Send the content as it is, without gzip."),
  timeout: runFlags.timeout,
  ...targetFlags,
  // In salt-cp, -C is taken.
  ...flagGroup(compound.parts.group ?? "", { compound: flag.switch("--compound", compound.parts.doc) }),
  ...outputFlags,
  ...configFlags,
  ...loggingFlags,
};

type Flags = FlagValues<typeof cpFlags>;

export default defineCommand({
  summary: "Copy files from this host to the minions that a target matches.",
  usage: "TARGET SOURCE... DEST",
  details:
    "Each file appears whole, after its hash is checked, or not at all; only a Salt minion writes it in place. " +
    "The exit status is 0 if every host took every file, 1 if not, 2 if no host matched, 42 for a missing source and 64 for a wrong command line.",
  flags: cpFlags,
  examples: [
    ["'web*' ./motd /etc/motd", "Replace one file."],
    ["--chunked -G os:Debian ./sites /etc/nginx", "Copy a folder, as /etc/nginx/sites."],
  ],
  async run(invocation) {
    const { flags, words } = invocation;
    const [word, ...sources] = words;
    const dest = sources.pop();
    if (word === undefined || !dest || sources.length === 0)
      throw new UsageFailure("Name a target, a source and a destination.");
    const { config } = loadConfig("master", masterKeys, invocation);
    const printer = createPrinter(config);
    let shipments: Shipment[];
    try {
      shipments = listShipments(sources, dest, flags.chunked);
    } catch (error) {
      if (!(error instanceof MissingSource)) throw error;
      printNotice(`${invocation.name}: ${error.message}`);
      return STATUS_NO_SOURCE;
    }

    // Resolved once, so that a host cannot join in the middle of a file.
    using master = new MasterClient(config.sock_dir);
    const { minions, warnings } = (await master.call("targets.resolve", readTarget(flags, word))).result;
    for (const warning of warnings) printNotice(warning);
    if (minions.length === 0) {
      printNotice(NO_MATCH);
      return STATUS_NO_MATCH;
    }
    const known = (await master.call("minions.list", undefined)).result;
    const ofSalt = new Set(known.filter(({ kind }) => kind === "salt").map(({ id }) => id));
    const copy = new Copy(config, flags, minions, ofSalt);
    for (const shipment of shipments) await copy.send(shipment);
    const retcode = Number(copy.hasFailed);
    printer.print(copy.report, { outputter: "nested", retcode });
    return retcode;
  },
});

class Copy implements Courier {
  /** For each host, True or an error by path; or else the text that says why it has dropped out. */
  readonly report: Dict;
  hasFailed = false;

  constructor(
    private readonly config: MasterConfig,
    private readonly flags: Flags,
    private readonly minions: readonly string[],
    private readonly ofSalt: ReadonlySet<string>,
  ) {
    this.report = new Map(minions.map((id) => [id, new Map()]));
  }

  get isChunked(): boolean {
    return this.flags.chunked;
  }

  get isCompressed(): boolean {
    return !this.flags.noCompression;
  }

  async send(shipment: Shipment): Promise<void> {
    const left = this.minions.filter((id) => isDict(this.report.get(id)));
    const { salt = [], saltbox = [] } = Object.groupBy(left, (id) => (this.ofSalt.has(id) ? "salt" : "saltbox"));
    if (saltbox.length > 0) await this.sendWhole(saltbox, shipment);
    if (salt.length > 0) await copyToSalt(this, salt, shipment);
  }

  hasFailedAt(id: string, dest: string): boolean {
    const outcomes = this.report.get(id);
    return !isDict(outcomes) || (outcomes.get(dest) ?? true) !== true;
  }

  private async sendWhole(all: string[], { source, dest, kind, mode }: Shipment): Promise<void> {
    let hosts = all;
    if (kind === "empty folder") {
      await this.runJob(hosts, "cp.recv_dir", dest, dict({ dest }));
      return;
    }
    const { chunked, noCompression } = this.flags;
    const file = {
      dest,
      name: basename(source),
      transfer: crypto.randomUUID(),
      mode: chunked ? mode : undefined,
      makedirs: chunked,
    };
    for (const { offset, bytes, hash } of piecesOf(source)) {
      const piece = noCompression ? bytes : Bun.gzipSync(Buffer.from(bytes), { level: 1 });
      hosts = await this.runJob(
        hosts,
        "cp.recv_piece",
        dest,
        dict({ ...file, offset, piece, compressed: !noCompression, hash }),
      );
      if (hosts.length === 0) break;
    }
  }

  /** Returns the hosts that wait for a further piece, and reports the others. */
  async runJob(hosts: string[], fun: string, dest: string, keywords: Dict, expected?: Value): Promise<string[]> {
    if (hosts.length === 0) return [];
    // Following a job closes its connection if a host never answers.
    using master = new MasterClient(this.config.sock_dir);
    const timeoutMs = (this.config.timeout || masterKeys.timeout.read("timeout", null)) * 1000;
    const body = encode(dict({ arg: toArgList({ positional: [], keywords }) }));
    const { jid } = await submitJob(master, { target: hosts, targetType: "list", fun, body, timeoutMs }, printNotice);
    const answers = new Map<string, { value: Value; hasReturned: boolean }>();
    if (jid !== undefined) {
      await followJob(master, jid, {
        timeoutMs,
        onNotice: printNotice,
        onResult: (host, result) =>
          answers.set(host.minion, { value: hostValue(jid, host, result), hasReturned: host.status === "returned" }),
      });
    }
    for (const id of hosts) {
      const { value = "Minion did not return. [Not connected] Its key is no longer accepted.", hasReturned = false } =
        answers.get(id) ?? {};
      if (value !== true && value !== expected) this.record(id, dest, value, hasReturned);
    }
    return hosts.filter((id) => answers.get(id)?.value === true);
  }

  record(id: string, dest: string, value: Value, hasReturned = true): void {
    const outcomes = isDict(value) ? value : new Map([[dest, value]]);
    if (!outcomes.values().every((outcome) => outcome === true)) this.hasFailed = true;
    const earlier = this.report.get(id);
    if (!hasReturned || value === NO_FOLDER) this.report.set(id, value);
    else if (isDict(earlier)) for (const [path, outcome] of outcomes) earlier.set(path, outcome);
  }
}
