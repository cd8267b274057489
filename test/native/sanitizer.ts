// What running under AddressSanitizer takes. scripts/test preloads it, and names its build of the addon.
import { dlopen, toArrayBuffer } from "bun:ffi";

export const sanitizedAddon = process.env.SALTBOX_TEST_ADDON;

export const isSanitized = sanitizedAddon !== undefined;

const sanitizer = isSanitized
  ? dlopen(process.env.LD_PRELOAD.split(" ")[0], {
      malloc: { args: ["usize"], returns: "ptr" },
      sigaltstack: { args: ["ptr", "ptr"], returns: "i32" },
    }).symbols
  : undefined;

// Bun's stack for signals is not aligned as the sanitizer demands whenever C++ throws, so we do without it.
const SS_DISABLE = 2n;
sanitizer?.sigaltstack(BigUint64Array.of(0n, SS_DISABLE, 0n), null);

/** The sanitizer cannot see where JavaScript's arrays end. This moves the bytes to memory in which it can. */
export function guarded(bytes: Uint8Array): Uint8Array {
  if (!sanitizer || bytes.length === 0) return bytes;
  const copy = new Uint8Array(toArrayBuffer(sanitizer.malloc(bytes.length), 0, bytes.length));
  copy.set(bytes);
  return copy;
}
