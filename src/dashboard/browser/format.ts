// Numbers and times as people read them.
const numbers = new Intl.NumberFormat("en");

export const number = (count: number): string => numbers.format(count);

export const plural = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export function duration(ms: number | undefined): string {
  if (ms === undefined) return "";
  if (ms < 1) return "<1 ms";
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

export function age(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / (24 * 60))} days ago`;
}

const twoDigits = (parts: readonly number[]): string[] => parts.map((part) => String(part).padStart(2, "0"));

export function clock(at: number): string {
  const date = new Date(at);
  return twoDigits([date.getHours(), date.getMinutes(), date.getSeconds()]).join(":");
}

export function dateAndClock(at: number): string {
  const date = new Date(at);
  return `${twoDigits([date.getFullYear(), date.getMonth() + 1, date.getDate()]).join("-")} ${clock(at)}`;
}
