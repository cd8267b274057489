// A row that opens. Its content is drawn only while it is open.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

interface Props {
  readonly summary: ComponentChildren;
  readonly startsOpen?: boolean;
  readonly onOpen?: () => void;
  readonly children: ComponentChildren;
}

export function Disclosure({ summary, startsOpen = false, onOpen, children }: Props) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details
      class="row"
      open={isOpen}
      onToggle={({ currentTarget: { open } }) => {
        setOpen(open);
        if (open) onOpen?.();
      }}
    >
      <summary>{summary}</summary>
      {isOpen && <div class="row-body">{children}</div>}
    </details>
  );
}
