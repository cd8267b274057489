// Prints a job's results as they come, and what follows them: summaries and the exit status.
import { type HostRecord, succeeded } from "../../store/records.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, type Value } from "../../value/value.ts";
import type { Printer } from "../output/index.ts";
import { Style } from "../output/style.ts";
import type { RunSummary } from "../output/summary.ts";
import { printNotice } from "../stdio.ts";

export interface ReportOptions {
  /** Print one document at the end, in place of one for each host. */
  readonly isStatic?: boolean;
  readonly hidesMissing?: boolean;
  /** Every host has much the same documentation, so it is printed once. */
  readonly isDocumentation?: boolean;
  readonly hasSummary?: boolean;
  readonly hasStateSummary?: boolean;
  readonly isVerbose?: boolean;
}

const RULE = "-".repeat(43);

export class RunReport {
  private readonly hosts: HostRecord[] = [];
  private readonly held: Dict = new Map();
  private readonly stateSummary: RunSummary | undefined;

  constructor(
    private readonly printer: Printer,
    private readonly options: ReportOptions,
  ) {
    if (!options.hasStateSummary) return;
    this.stateSummary = new (require("../output/summary.ts") as typeof import("../output/summary.ts")).RunSummary();
  }

  add(host: HostRecord, value: Value): void {
    const { isStatic, hidesMissing, isDocumentation } = this.options;
    const { minion, status, outputter, retcode = 1 } = host;
    const hasReturned = status === "returned";
    this.hosts.push(host);
    if (hasReturned) this.stateSummary?.add(minion, value);
    else this.stateSummary?.addMissing(minion, status);
    if (!hasReturned && hidesMissing) return;
    if (isDocumentation && isDict(value)) for (const [name, doc] of value) this.held.set(name, doc);
    else if (isStatic && !isDocumentation) this.held.set(minion, value);
    else
      this.printer.print(new Map([[minion, value]]), {
        outputter: hasReturned ? (outputter ?? "nested") : "no_return",
        retcode,
      });
  }

  /** Returns the exit status: 0 only if every host returned, and succeeded. */
  finish(): number {
    const { isStatic, isDocumentation, hasSummary } = this.options;
    const { printer, hosts } = this;
    const hasFailed = !hosts.every(succeeded);
    const sorted = new Map([...this.held].sort(([a], [b]) => (str(a) < str(b) ? -1 : 1)));
    // A chosen outputter has stdout to itself, so that what it writes can be parsed.
    const isParsed = printer.style.settings.output !== undefined;
    const printAside = isParsed ? printNotice : printer.printStyled;
    const asideStyle = isParsed ? new Style(printer.style.settings, false, true) : printer.style;
    if (isDocumentation && !isParsed) {
      printer.printText(Array.from(sorted, ([name, doc]) => `${str(name)}:\n${str(doc)}\n`).join("\n"));
    } else if (isStatic || isDocumentation) {
      printer.print(sorted, { outputter: hosts.find((host) => host.outputter)?.outputter, retcode: Number(hasFailed) });
    }
    if (this.stateSummary) printAside(`\n${this.stateSummary.format(asideStyle)}`);
    if (hasSummary) printAside(asideStyle.safe(this.summaryText()));
    if (hasFailed) printNotice("ERROR: Minions returned with non-zero exit code");
    return Number(hasFailed);
  }

  private summaryText(): string {
    const named = (test: (host: HostRecord) => boolean) => this.hosts.filter(test).map((host) => host.minion);
    const missing = named(({ status }) => status !== "returned");
    const failed = named((host) => host.status === "returned" && !succeeded(host));
    const away = named(({ status, wait }) => status === "offline" || status === "unreachable" || wait === "link");
    const lists = {
      "Minions not connected": away,
      "Minions not responding": [...new Set(missing).difference(new Set(away))],
      "Minions with failures": failed,
    };
    const listed = Object.entries(lists).filter(([, ids]) => this.options.isVerbose && ids.length > 0);
    return [
      `\n\n${RULE}\nSummary\n${RULE}`,
      `# of minions targeted: ${this.hosts.length}`,
      `# of minions returned: ${this.hosts.length - missing.length}`,
      `# of minions that did not return: ${missing.length}`,
      `# of minions with errors: ${failed.length}`,
      ...listed.map(([title, ids]) => `${title}: ${ids.sort().join(" ")}`),
      RULE,
    ].join("\n");
  }
}
