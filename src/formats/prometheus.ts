// Prometheus's text format, version 0.0.4. Names, help and labels are our own words, so nothing needs escaping.

type Labels = Readonly<Record<string, readonly string[]>>;

/** Gets one value of each label, in their order. Undefined leaves the series out. */
type Reading = (...kinds: string[]) => number | undefined;

const combinations = ([first, ...rest]: readonly (readonly string[])[]): string[][] =>
  first ? first.flatMap((kind) => combinations(rest).map((kinds) => [kind, ...kinds])) : [[]];

/** Every series is there from the start, or `increase()` would miss the first time that something happens. */
const family =
  (type: "gauge" | "counter") =>
  (name: string, help: string, read: Reading, labels: Labels = {}): string => {
    const samples = combinations(Object.values(labels)).flatMap((kinds) => {
      const value = read(...kinds);
      const pairs = Object.keys(labels).map((label, index) => `${label}="${kinds[index]}"`);
      return value === undefined ? [] : `${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
    });
    return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${samples.join("")}`;
  };

export const gauge = family("gauge");
export const counter = family("counter");
