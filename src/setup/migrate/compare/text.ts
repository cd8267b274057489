// Comparisons, for people.
import type { Difference, Outcome } from "./outcome.ts";

export const indented = (text: string, margin: string): string => text.replace(/^(?=.)/gm, margin);

function differenceText({ kind, argument, salt, saltbox }: Difference): string {
  const sides = `  Salt:    ${salt ?? "(not given)"}\n  saltbox: ${saltbox ?? "(not given)"}`;
  switch (kind) {
    case "only-salt":
      return `Only Salt has it, with the name ${salt}.`;
    case "only-saltbox":
      return `Only saltbox has it, with the name ${saltbox}.`;
    case "argument":
      return `${argument}\n${sides}`;
    case "order":
      return `Its place in the order\n${sides}`;
    case "refused":
      return `saltbox would refuse it: ${saltbox}`;
    case "compile":
      return `saltbox cannot compile the highstate: ${saltbox}`;
  }
}

export function outcomeText({ id, result, states, differences, warnings, error }: Outcome): string {
  const headlines = {
    same: `the same, in ${states} state(s)`,
    different: `${differences.length} difference(s), in ${states} state(s)`,
    moved: "already runs saltbox",
    error: "not compared",
  };
  const byState = Map.groupBy(differences, ({ state, sls }) => state && `${state} (${sls})`);
  const blocks = Array.from(byState, ([heading, own]) => {
    const text = own.map(differenceText).join("\n");
    return heading ? `${heading}\n${indented(text, "  ")}` : text;
  });
  const body = [...(error ? [error] : []), ...blocks, ...warnings.map((text) => `Warning: ${text}`)];
  return [`${id}: ${headlines[result]}`, ...body.map((text) => indented(text, "  "))].join("\n");
}
