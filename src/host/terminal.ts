// Makes a host's text harmless to a terminal.

/** Every control character but tabs and line ends, and the characters that reorder the text around them. */
const CONTROLS = /(?![\t\n]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

const hex = (control: string, digits: number): string => control.charCodeAt(0).toString(16).padStart(digits, "0");

export const escapeOf = (control: string): string =>
  control > "\xff" ? `\\u${hex(control, 4)}` : `\\x${hex(control, 2)}`;

export const escapeControls = (text: string): string => text.replace(CONTROLS, escapeOf);

/** JSON lets a string hold all but the C0 controls as they are. The result has the same value. */
export const escapeControlsInJson = (json: string): string =>
  json.replace(CONTROLS, (control) => `\\u${hex(control, 4)}`);
