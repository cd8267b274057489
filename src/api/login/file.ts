// `external_auth: file`. The file is read at each login, so a change needs no reload.
import { limits } from "../../config/limits.ts";
import { checkPasswordFile, type FileSettings } from "../../config/logins.ts";
import { hexDigest } from "../../formats/digest.ts";
import { isKnownHash, isSameSecret } from "../../formats/password-hashes.ts";
import type { Logger } from "../../host/log.ts";
import { decodeText } from "../../host/text-file.ts";
import { Failure } from "../../value/failure.ts";
import { checkAside } from "./aside.ts";

interface Entry {
  readonly line: number;
  readonly user: string | undefined;
  /** The password, or its hash. Undefined on a line with too few fields. */
  readonly secret: string | undefined;
}

export async function isInFile(
  settings: FileSettings,
  username: string,
  password: string,
  signal: AbortSignal,
  log: Logger,
): Promise<boolean> {
  const { filename, filetype, hashtype, realm } = settings;
  const entries = await entriesIn(settings);
  const faulty = entries.find(({ user, secret }) => user === undefined || secret === undefined);
  if (faulty) log.warning(`${filename}:${faulty.line}: the line has too few fields, and is skipped.`);
  const own = entries.find(({ user, secret }) => user === username && secret !== undefined);
  const secret = own?.secret ?? "";
  if (filetype === "htdigest") return isSameDigest(secret, hexDigest(`${username}:${realm}:${password}`, "md5"));
  if (filetype === "text")
    return hashtype === "plaintext"
      ? isSameSecret(secret, password)
      : isSameDigest(secret, hexDigest(password, hashtype));

  if (own && !isKnownHash(secret))
    log.warning(`${filename}:${own.line}: that is no hash that saltbox knows. Make one with 'htpasswd -B'.`);
  // Another user's hash stands in, so that the time does not tell who has an entry.
  const hash = [own, ...entries].find((entry) => isKnownHash(entry?.secret ?? ""))?.secret;
  return hash !== undefined && (await checkAside("password-hash", { password, hash }, signal)) && hash === secret;
}

const isSameDigest = (written: string, digest: string): boolean => isSameSecret(written.toLowerCase(), digest);

async function entriesIn(settings: FileSettings): Promise<Entry[]> {
  const { filename, filetype, realm, field_separator, username_field, password_field } = settings;
  if (checkPasswordFile(filename) > limits.passwordFileBytesMax)
    throw new Failure(`${filename} exceeds ${limits.passwordFileBytesMax} bytes.`);
  const lines = decodeText(await Bun.file(filename).bytes(), filename).split("\n");
  return lines.flatMap((given, index) => {
    const [text, line] = [given.trim(), index + 1];
    if (text === "" || text.startsWith("#")) return [];
    const fields = text.split(filetype === "text" ? field_separator : ":");
    if (filetype === "text") return { line, user: fields[username_field - 1], secret: fields[password_field - 1] };
    if (filetype === "htpasswd") return { line, user: fields[0], secret: fields[1] };
    return fields.length > 2 && fields[1] !== realm ? [] : { line, user: fields[0], secret: fields[2] };
  });
}
