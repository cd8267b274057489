// The pieces that generated pages are made of.
export const code = (text: string) => `\`${text}\``;

export function table(columns: string[], rows: string[][]) {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [columns, columns.map(() => "---"), ...rows].map(line).join("\n");
}

export const page = (title: string, ...blocks: string[]) =>
  `${[`# ${title}`, "<!-- Written by scripts/docs. Change the declarations in src/, then run it. -->", ...blocks].join("\n\n")}\n`;
