// What the run form last held. It stays out of the address and of storage, since a command may hold a secret.
import type { Target } from "./api.ts";
import { Observable } from "./observable.ts";

export interface Draft {
  readonly target: string;
  readonly targetType: NonNullable<Target["targetType"]>;
  readonly command: string;
  readonly batch: string;
  readonly failuresMax: string;
  /** The dry run that was made of exactly this. */
  readonly dryRunJid?: string | undefined;
}

export const EMPTY_DRAFT: Draft = { target: "", targetType: "glob", command: "", batch: "", failuresMax: "" };

export const draft = new Observable(EMPTY_DRAFT);
