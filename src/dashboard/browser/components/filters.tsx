// Controls that narrow a list. Each keeps its value in the address.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { linkHere, offsetOf, place, replaceQuery } from "../data/location.ts";
import { useObserved } from "../data/observable.ts";
import { number } from "../format.ts";
import { Icon, keysOf, type Look } from "./status.tsx";

const TYPING_PAUSE_MS = 150;

export function Search({ label, hint, name = "search" }: { label: string; hint: string; name?: string }) {
  const value = useObserved(place).query[name] ?? "";
  const [typed, setTyped] = useState<string>();
  useLayoutEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      replaceQuery({ [name]: typed });
      setTyped(undefined);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <input
      type="search"
      class="search"
      aria-label={label}
      aria-keyshortcuts="/"
      placeholder={hint}
      spellcheck={false}
      value={typed ?? value}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}

interface ChipsProps<Key extends string> {
  readonly label: string;
  readonly name: string;
  readonly looks: Readonly<Record<Key, Look>>;
  /** With counts, a choice that has none is left out. */
  readonly counts?: Readonly<Partial<Record<Key, number>>>;
}

/** Choosing the chosen one again shows all. */
export function Chips<Key extends string>({ label, name, looks, counts }: ChipsProps<Key>) {
  const chosen = useObserved(place).query[name];
  const shown = keysOf(looks).filter((key) => !counts || counts[key] || key === chosen);
  return shown.length === 0 ? null : (
    <nav class="chips" aria-label={label}>
      {shown.map((key) => (
        <a key={key} href={linkHere({ [name]: key === chosen ? undefined : key })} aria-current={key === chosen}>
          <Icon look={looks[key]} />
          {looks[key].label} {counts && <b>{number(counts[key] ?? 0)}</b>}
        </a>
      ))}
    </nav>
  );
}

export function Choice({ label, name, choices }: { label: string; name: string; choices: Record<string, string> }) {
  const chosen = useObserved(place).query[name] ?? "";
  return (
    <select aria-label={label} value={chosen} onChange={(event) => replaceQuery({ [name]: event.currentTarget.value })}>
      <Options choices={choices} />
    </select>
  );
}

export function Options({ choices }: { choices: Readonly<Record<string, string>> }) {
  return Object.entries(choices).map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}

export function Pager({ total, size }: { total: number; size: number }) {
  const offset = offsetOf(useObserved(place).query);
  const nav = useRef<HTMLElement>(null);
  useEffect(() => {
    if (nav.current?.contains(document.activeElement)) scrollTo(0, 0);
  }, [offset]);
  if (offset === 0 && total <= size) return null;
  const last = Math.max(0, Math.ceil(total / size) - 1) * size;
  const step = (label: string, to: number) => (
    <a class="button" href={linkHere({ offset: to })} aria-disabled={to === offset}>
      {label}
    </a>
  );
  return (
    <nav class="pager" aria-label="Pages" ref={nav}>
      <span>
        {offset < total ? `${number(offset + 1)}–${number(Math.min(total, offset + size))}` : "None"} of {number(total)}
      </span>
      {step("Previous", Math.min(last, Math.max(0, offset - size)))}
      {step("Next", Math.min(last, offset + size))}
    </nav>
  );
}
