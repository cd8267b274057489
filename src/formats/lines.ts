// Text as a list of lines without their ends, and back.

export const bareLines = (text: string): string[] => (text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/));

export const joinLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");
