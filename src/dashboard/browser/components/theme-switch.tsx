// Light or dark. The page follows the system until somebody chooses.
import { oneOf } from "../data/location.ts";
import { Options } from "./filters.tsx";

const THEMES = { system: "System theme", light: "Light", dark: "Dark" };
const STORAGE_KEY = "saltbox.theme";
const { dataset } = document.documentElement;

try {
  dataset.theme = oneOf(THEMES, localStorage.getItem(STORAGE_KEY) ?? undefined) ?? "system";
} catch {
  // A browser may forbid storage.
  dataset.theme = "system";
}

function choose(theme: string): void {
  dataset.theme = theme;
  try {
    localStorage.setItem(STORAGE_KEY, theme);
  } catch {
    // The choice then lasts as long as the page.
  }
}

export function ThemeSwitch() {
  return (
    <select aria-label="Theme" value={dataset.theme} onChange={(event) => choose(event.currentTarget.value)}>
      <Options choices={THEMES} />
    </select>
  );
}
