// What the runners that move a minion between Salt and saltbox ask of the master, and of the host.
import * as v from "valibot";
import { KEY_PATTERN } from "./link-keys.ts";
import { text } from "./messages.ts";

const KINDS = ["salt", "saltbox"] as const;
export type MinionKind = (typeof KINDS)[number];

const id = text(255);
const linkKey = v.pipe(v.string(), v.regex(KEY_PATTERN));
const signature = v.pipe(text(2048), v.base64());

/** What a host signs with its Salt key, by RSA with SHA-256, to have that master accept its saltbox key. */
export const voucherFor = (id: string, masterKey: string, publicKey: string): Uint8Array =>
  Buffer.from(JSON.stringify(["saltbox move 1", id, masterKey, publicKey]));

export const moveParams = {
  /** With `favour`, new jobs go to that daemon while both are connected. */
  "moves.look": v.object({ id, favour: v.optional(v.picklist(KINDS)) }),
  /** Accepts `publicKey` beside the Salt key that signed for it. */
  "moves.pair": v.object({ id, publicKey: linkKey, signature }),
  /** Takes one of a pair away, once its daemon is gone. */
  "moves.unpair": v.object({ id, drop: v.picklist(KINDS) }),
};

export interface DaemonStanding {
  readonly hasKey: boolean;
  readonly isConnected: boolean;
  readonly hasJobs: boolean;
}

export interface MoveResults {
  "moves.look": Readonly<Record<MinionKind, DaemonStanding>> & { readonly isExpected: boolean };
  "moves.pair": undefined;
  /** The key that went, if the id had two. */
  "moves.unpair": string | undefined;
}

export const HOST_STEPS = ["check", "prepare", "start-saltbox", "stop-salt", "start-salt", "stop-saltbox"] as const;
export type HostStep = (typeof HOST_STEPS)[number];

/** The settings of the running salt-minion that say where its files are. */
export const SALT_PLACES = ["conf_file", "pidfile", "pki_dir", "cachedir", "extension_modules"] as const;

/** What `check` and `prepare` are told. It holds no secret, since any Salt minion can open a publish. */
export const preparationSchema = v.object({
  format: v.literal(1),
  id,
  salt: v.object(v.entriesFromList(SALT_PLACES, v.pipe(v.string(), v.startsWith("/")))),
  masterKey: linkKey,
  linkPort: v.number(),
  joinPort: v.number(),
  mayBeUnmanaged: v.boolean(),
});
export type Preparation = v.InferOutput<typeof preparationSchema>;

/** What each step prints. */
export const stepResultSchema = v.object({
  notes: v.optional(v.array(v.string()), []),
  /** From `prepare`. */
  offer: v.optional(v.object({ publicKey: linkKey, signature })),
  /** From a stop: the daemon was running until then. */
  hasStopped: v.optional(v.boolean()),
});
export type StepResult = v.InferInput<typeof stepResultSchema>;
