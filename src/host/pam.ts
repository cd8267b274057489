// Checks a password with the host's PAM. Its modules may block or crash, so this runs in a child of its own.
import { dlopen, JSCallback, type Pointer, ptr, read, toArrayBuffer } from "bun:ffi";
import { Failure } from "../value/failure.ts";
import { groupName } from "./accounts.ts";
import { addon } from "./native/load.ts";

export interface PamRequest {
  readonly service: string;
  readonly user: string;
  readonly password: string;
}

export type PamAnswer = { readonly groups: readonly string[] } | { readonly refusal: string };

const PAM_SUCCESS = 0;
const PAM_BUF_ERR = 5;
const PAM_PROMPT_ECHO_OFF = 1;
/** Without it, `nullok` lets any password into an account that has none. */
const PAM_DISALLOW_NULL_AUTHTOK = 1;
const PAM_SILENT = 0x8000;
const POINTER_BYTES = 8;
/** `struct pam_response`: a pointer, and an unused int. */
const RESPONSE_BYTES = 16;

const cString = (text: string): Buffer => Buffer.from(`${text}\0`);

const store = (at: Pointer, offset: number, pointer: Pointer | null): void =>
  new BigUint64Array(toArrayBuffer(at, offset, POINTER_BYTES)).set([BigInt(pointer ?? 0)]);

function loadPam() {
  const step = { args: ["ptr", "i32"], returns: "i32" } as const;
  try {
    return dlopen("libpam.so.0", {
      pam_start: { args: ["ptr", "ptr", "ptr", "ptr"], returns: "i32" },
      pam_authenticate: step,
      pam_acct_mgmt: step,
      pam_end: step,
      pam_strerror: { args: ["ptr", "i32"], returns: "cstring" },
    }).symbols;
  } catch (error) {
    throw new Failure("This host has no libpam.so.0. Install its PAM library.", { cause: error });
  }
}

/** Answers each prompt for a secret with the password. PAM frees the answers. */
function conversation(password: string): JSCallback {
  const { calloc, strdup } = dlopen("libc.so.6", {
    calloc: { args: ["usize", "usize"], returns: "ptr" },
    strdup: { args: ["ptr"], returns: "ptr" },
  }).symbols;
  function converse(count: number, messages: Pointer, answersAt: Pointer): number {
    const answers = calloc(count, RESPONSE_BYTES) as Pointer | null;
    if (!answers) return PAM_BUF_ERR;
    for (let index = 0; index < count; index++) {
      const style = read.i32(read.ptr(messages, index * POINTER_BYTES) as Pointer);
      if (style === PAM_PROMPT_ECHO_OFF)
        store(answers, index * RESPONSE_BYTES, strdup(cString(password)) as Pointer | null);
    }
    store(answersAt, 0, answers);
    return PAM_SUCCESS;
  }
  return new JSCallback(converse, { args: ["i32", "ptr", "ptr", "ptr"], returns: "i32" });
}

export async function askPam({ service, user, password }: PamRequest): Promise<PamAnswer> {
  const pam = loadPam();
  const callback = conversation(password);
  const handleAt = new BigUint64Array(1);
  const conv = BigUint64Array.of(BigInt(callback.ptr ?? 0), 0n);
  const started = pam.pam_start(cString(service), cString(user), conv, handleAt);
  if (started !== PAM_SUCCESS)
    throw new Failure(`PAM cannot start the service '${service}': ${pam.pam_strerror(null, started)}.`);
  const handle = read.ptr(ptr(handleAt)) as Pointer;
  const flags = PAM_SILENT | PAM_DISALLOW_NULL_AUTHTOK;
  const proof = pam.pam_authenticate(handle, flags);
  // The second step is what refuses an account that has expired or is barred.
  const status = proof || pam.pam_acct_mgmt(handle, flags);
  const refusal = `${proof ? "a password" : "an account"}: ${pam.pam_strerror(handle, status)}`;
  pam.pam_end(handle, status);
  callback.close();
  return status === PAM_SUCCESS ? { groups: groupsOf(user) } : { refusal };
}

/** A module may know users who have no account here. */
function groupsOf(user: string): string[] {
  const account = addon().findAccount(user);
  const gids = account ? addon().groupsOf(account.name, account.gid) : [];
  return gids.map((gid) => String(groupName(gid)));
}
