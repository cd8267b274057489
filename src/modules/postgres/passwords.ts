// The forms in which PostgreSQL stores a password. They are made here, so that the server's log never sees one.
import { createHash, createHmac, pbkdf2Sync, randomBytes } from "node:crypto";

export type Method = "md5" | "scram-sha-256";

const MD5 = /^md5[0-9a-f]{32}$/;
const SCRAM = /^SCRAM-SHA-256\$([1-9]\d{0,6}):([\w+/=]+)\$[\w+/=]+:[\w+/=]+$/;
/** PostgreSQL's own choices. */
const SCRAM_ITERATIONS = 4096;
const SCRAM_SALT_BYTES = 16;

const isHashed = (password: string): boolean => MD5.test(password) || SCRAM.test(password);

/** SASLprep (RFC 4013). Like the server, it leaves alone a password that holds a forbidden character. */
function prepared(password: string): string {
  const mapped = password
    .replace(/[\p{Zs}\u200b]/gu, " ")
    .replace(/[\u00ad\u1806\u2060\ufeff]|\u034f|\u200c|\u200d|[\u180b-\u180d]|[\ufe00-\ufe0f]/g, "");
  return mapped === "" || /[\p{C}\p{Zl}\p{Zp}\u{1f000}-\u{1ffff}]/u.test(mapped) ? password : mapped.normalize("NFKC");
}

function scram(password: string, salt: Buffer, iterations: number): string {
  const salted = pbkdf2Sync(prepared(password), salt, iterations, 32, "sha256");
  const key = (label: string) => createHmac("sha256", salted).update(label).digest();
  const storedKey = createHash("sha256").update(key("Client Key")).digest("base64");
  return `SCRAM-SHA-256$${iterations}:${salt.toString("base64")}$${storedKey}:${key("Server Key").toString("base64")}`;
}

const md5 = (role: string, password: string): string =>
  `md5${createHash("md5")
    .update(password + role)
    .digest("hex")}`;

export function storedForm(role: string, password: string, method: Method = "md5"): string {
  if (isHashed(password)) return password;
  return method === "md5" ? md5(role, password) : scram(password, randomBytes(SCRAM_SALT_BYTES), SCRAM_ITERATIONS);
}

/** With no method asked for, either will do, so that SCRAM is never weakened to md5 unasked. */
export function isStoredAs(stored: string, role: string, password: string, method: Method | undefined): boolean {
  if (isHashed(password)) return stored === password;
  const [, iterations, salt] = SCRAM.exec(stored) ?? [];
  if (salt === undefined) return method !== "scram-sha-256" && stored === md5(role, password);
  return method !== "md5" && stored === scram(password, Buffer.from(salt, "base64"), Number(iterations));
}
