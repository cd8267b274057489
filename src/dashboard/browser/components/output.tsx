// Text that a host returned.
import type { Text } from "../data/api.ts";

const Cut = ({ text }: { text: Text }) =>
  text.isCut ? <p class="muted">This is cut short. The command line shows all of it.</p> : null;

export function Output({ title, text }: { title?: string; text: Text | undefined }) {
  if (!text?.text) return null;
  return (
    <>
      {title && <h3>{title}</h3>}
      <pre>{text.text}</pre>
      <Cut text={text} />
    </>
  );
}

const LINE_KINDS: Readonly<Record<string, string>> = { "+": "added", "-": "removed", "@": "hunk" };

/** Neighbouring lines of one kind share an element, which keeps a long diff quick. */
function runsOf(diff: string): { kind: string; text: string }[] {
  const runs: { kind: string; text: string }[] = [];
  let isInHunk = false;
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    isInHunk ||= line.startsWith("@@");
    // Within a hunk, `--- x` is the removal of `-- x`.
    const kind = isInHunk ? (LINE_KINDS[line.charAt(0)] ?? "same") : "header";
    if (kind === "header" && /^(---|\+\+\+)\s*$/.test(line)) continue;
    const last = runs.at(-1);
    if (last?.kind === kind) last.text += `${line}\n`;
    else runs.push({ kind, text: `${line}\n` });
  }
  return runs;
}

export function Diff({ text }: { text: Text }) {
  return (
    <>
      <pre class="diff">
        {runsOf(text.text).map((run, index) => (
          <span key={index} class={run.kind}>
            {run.text}
          </span>
        ))}
      </pre>
      <Cut text={text} />
    </>
  );
}
