// Asks before an action. The browser's dialog holds the focus, closes on Escape and gives the focus back.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../data/use-data.ts";
import { Alert } from "./page.tsx";

interface Props {
  readonly title: string;
  readonly verb: string;
  readonly isDestructive?: boolean;
  readonly action: () => Promise<unknown>;
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

export function Confirm({ title, verb, isDestructive, action, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { isBusy, error, perform } = useAction();
  const close = () => dialog.current?.close();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby="question" onClose={onClose}>
      <h2 id="question">{title}</h2>
      {children}
      <Alert text={error} />
      <div class="actions">
        <button type="button" onClick={close}>
          Go back
        </button>
        <button
          type="button"
          class={isDestructive ? "danger" : "primary"}
          aria-disabled={isBusy}
          onClick={() => perform(() => action().then(close))}
        >
          {verb}
        </button>
      </div>
    </dialog>
  );
}
