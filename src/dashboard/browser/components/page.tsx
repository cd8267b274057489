// The parts that every view is made of.
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Loaded } from "../data/use-data.ts";

interface HeadingProps {
  readonly title: string;
  /** The views above this one, as pairs of label and address. */
  readonly trail?: readonly (readonly [string, string])[];
  readonly badge?: ComponentChildren;
  readonly children?: ComponentChildren;
}

export function Heading({ title, trail, badge, children }: HeadingProps) {
  useEffect(() => {
    document.title = `${title} · saltbox`;
  }, [title]);
  return (
    <div class="heading">
      {trail && (
        <nav class="trail" aria-label="Breadcrumb">
          {trail.map(([label, address]) => (
            <a key={address} href={address}>
              {label}
            </a>
          ))}
        </nav>
      )}
      <h1>{title}</h1>
      <span role="status">{badge}</span>
      <div class="actions">{children}</div>
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Alert({ text }: { text: string | undefined }) {
  return text ? (
    <p class="notice bad" role="alert">
      {text}
    </p>
  ) : null;
}

export function Note({ text }: { text: string | undefined }) {
  return text ? <p class="notice warn">{text}</p> : null;
}

/** Stands in for data that has not come. */
export function Waiting({ loaded: { failure } }: { loaded: Loaded<unknown> }) {
  return failure ? <Alert text={failure.message} /> : <p class="loading">Loading…</p>;
}

/** Leaves out what is empty. */
export function Facts({ facts }: { facts: Readonly<Record<string, ComponentChildren>> }) {
  const given = Object.entries(facts).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {given.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Table({ label, columns, children }: { label: string; columns: string[]; children: ComponentChildren }) {
  return (
    <div class="card scrolls">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
