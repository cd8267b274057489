// Places in a YAML text: the lines of loaded entries, and failures that point at a line.
import { Failure } from "../../value/failure.ts";
import type { Dict, Value } from "../../value/value.ts";

/** `problem` is the cause alone, for callers that know a better place or may not show the text. */
export class YamlFailure extends Failure {
  override name = "YamlFailure";
  constructor(
    message: string,
    readonly problem: string,
    readonly line: number | undefined,
    /** Another line that the problem involves, such as the first use of a repeated key. `problem` omits it. */
    readonly earlierLine?: number,
  ) {
    super(message);
  }
}

const EXCERPT_LINES_BEFORE = 2;
const EXCERPT_COLUMNS = 120;

export class YamlSource {
  private lineStarts: number[] | undefined;

  /** Every line of `text` ends in a bare line feed. */
  constructor(
    readonly text: string,
    private readonly name: string,
  ) {}

  lineAt(offset: number): number {
    this.lineStarts ??= findLineStarts(this.text);
    let low = 0;
    for (let high = this.lineStarts.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  failure(offset: number, problem: string, earlierOffset?: number): YamlFailure {
    const line = this.lineAt(offset);
    const earlierLine = earlierOffset === undefined ? undefined : this.lineAt(earlierOffset);
    const also = earlierLine === undefined ? "" : ` The first is on line ${earlierLine}.`;
    return new YamlFailure(
      `${this.name}:${line}: ${problem}${also}\n${this.excerpt(line)}`,
      problem,
      line,
      earlierLine,
    );
  }

  private excerpt(line: number): string {
    const first = Math.max(1, line - EXCERPT_LINES_BEFORE);
    const rows = this.text.split("\n", line).slice(first - 1);
    const shown = rows.map((row, index) => {
      const number = String(first + index).padStart(String(line).length);
      const visible = row.slice(0, EXCERPT_COLUMNS).replace(/\p{Cc}/gu, (control) => (control === "\t" ? "→" : "?"));
      return `${first + index === line ? ">" : " "} ${number} | ${visible}`.trimEnd();
    });
    return shown.join("\n");
  }
}

function findLineStarts(text: string): number[] {
  const starts = [0];
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return starts;
}

interface Entries {
  readonly source: YamlSource;
  readonly offsets: readonly number[];
  /** A dict's keys as loaded; it may be changed afterwards. */
  readonly keys: readonly Value[] | undefined;
  indexOfKey?: Map<Value, number>;
}

/** The line of each key and list item. Lines are worked out when asked for, since few ever are. */
export class YamlLines {
  private readonly containers = new Map<Dict | Value[], Entries>();

  record(container: Dict | Value[], source: YamlSource, offsets: readonly number[], keys?: readonly Value[]): void {
    this.containers.set(container, { source, offsets, keys });
  }

  lineOf(container: Dict | Value[], keyOrIndex: Value): number | undefined {
    const entries = this.containers.get(container);
    if (!entries) return undefined;
    if (entries.keys) entries.indexOfKey ??= new Map(entries.keys.map((key, index) => [key, index]));
    const index = entries.indexOfKey ? entries.indexOfKey.get(keyOrIndex) : keyOrIndex;
    const offset = typeof index === "number" ? entries.offsets[index] : undefined;
    return offset === undefined ? undefined : entries.source.lineAt(offset);
  }
}
