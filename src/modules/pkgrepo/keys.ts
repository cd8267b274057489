// The keys that apt trusts: fetching a repository's, and the steps that add one to a keyring or take one out.
import type { Context } from "../../declare/context.ts";
import type { Step } from "../../declare/steps.ts";
import { statOf } from "../../host/entry.ts";
import { httpRequest, isSuccess, publicUrl } from "../../host/http.ts";
import { Failure } from "../../value/failure.ts";
import { readBytes } from "../file/text.ts";
import { filesIn } from "../pkg/database.ts";
import { locate } from "../pkg/install.ts";
import type { Settings } from "./arguments.ts";
import { formatKeyring, type PublicKey, parseKeys } from "./openpgp.ts";
import { writeSteps } from "./repositories.ts";

const TRUSTED_FOLDER = "/etc/apt/trusted.gpg.d";
const HKP_PORT = "11371";

/** The ways to spell one key's ID. */
export type KeyId = readonly string[];
export type KeySettings = Pick<
  Settings,
  "key_url" | "key_text" | "keyid" | "keyserver" | "aptkey" | "allow_insecure_key" | "saltenv"
>;

const trustedKeyrings = (): string[] => [
  "/etc/apt/trusted.gpg",
  ...filesIn(TRUSTED_FOLDER).filter((path) => /\.(gpg|asc)$/.test(path)),
];

/** apt skips a keyring that it cannot read, so that counts as an empty one. */
function keysIn(path: string): PublicKey[] {
  try {
    return statOf(path, true)?.isFile() ? parseKeys(readBytes(path), path) : [];
  } catch (error) {
    if (error instanceof Failure) return [];
    throw error;
  }
}

const hasId = (fingerprints: readonly string[], id: KeyId): boolean =>
  fingerprints.some((fingerprint) => id.some((spelling) => fingerprint.endsWith(spelling)));

export function download({ config }: Context, url: string): Buffer {
  const { status, body } = httpRequest(config, { url });
  if (!isSuccess(status)) throw new Failure(`Cannot fetch ${publicUrl(url)}: the server answered ${status}.`);
  return Buffer.from(body);
}

function keyserverOrigin(keyserver: string): string {
  const [, scheme = "hkp", host, port] =
    /^(?:(hkps?|https?):\/\/)?([\w.-]+|\[[\da-f:]+\])(?::(\d+))?\/?$/.exec(keyserver) ?? [];
  if (!host) throw new Failure(`'${publicUrl(keyserver)}' is not a keyserver. Write it like hkps://keys.example.org.`);
  const chosenPort = port ?? (scheme === "hkp" ? HKP_PORT : undefined);
  return `${scheme.endsWith("s") ? "https" : "http"}://${host}${chosenPort ? `:${chosenPort}` : ""}`;
}

/** Only the key that was asked for is taken. Anyone can attach a subkey to a key, so that match needs TLS. */
function fromKeyserver(context: Context, keyserver: string, id: KeyId): PublicKey[] {
  const origin = keyserverOrigin(keyserver);
  const search = id.find((spelling) => [8, 16, 40].includes(spelling.length)) ?? id[0];
  const answer = download(context, `${origin}/pks/lookup?op=get&options=mr&search=0x${search}`);
  const keys = parseKeys(answer, `The answer of ${origin}`).filter(({ fingerprints }) =>
    hasId(origin.startsWith("https:") ? fingerprints : fingerprints.slice(0, 1), id),
  );
  if (keys.length === 0) throw new Failure(`${origin} did not return the key ${search}. A subkey's ID needs hkps://.`);
  return keys;
}

export function checkKeySettings(settings: KeySettings, keyring: string | undefined): void {
  const { key_url, key_text, keyid, keyserver, aptkey, allow_insecure_key } = settings;
  const ways = [key_url, key_text, keyid].filter(Boolean).length;
  if (ways > 1) throw new Failure("Give only one of key_url, key_text and keyid.");
  if (keyid && !keyserver) throw new Failure("keyid needs a keyserver to fetch the key from.");
  if (ways > 0 && !aptkey && !keyring)
    throw new Failure("With aptkey: False, the line needs [signed-by=PATH] for its key.");
  if (!allow_insecure_key && key_url?.some((url) => /^\s*http:/i.test(url))) {
    throw new Failure("key_url starts with http://, and allow_insecure_key is False.");
  }
}

/** A key goes to the line's own keyring. Without one, it is trusted for all repositories, as by `apt-key add`. */
export function addKeySteps(context: Context, settings: KeySettings, keyring: string | undefined): Step[] {
  const { key_url = [], key_text, keyid = [], keyserver = "" } = settings;
  if (key_url.length + keyid.length === 0 && !key_text) return [];
  const present = (keyring ? [keyring] : trustedKeyrings()).flatMap(keysIn);
  const fingerprints = present.flatMap((key) => key.fingerprints);
  const fetched = [
    ...key_url.flatMap((url) => parseKeys(readBytes(locate(context, url, settings).fetch()), publicUrl(url))),
    ...(key_text ? parseKeys(Buffer.from(key_text), "key_text") : []),
    ...keyid.flatMap((id) => (hasId(fingerprints, id) ? [] : fromKeyserver(context, keyserver, id))),
  ];
  if (keyid.length === 0 && fetched.length === 0) throw new Failure("The file at key_url is empty.");
  const fresh = fetched.filter((key) => !key.fingerprints.every((own) => fingerprints.includes(own)));
  if (fresh.length === 0) return [];
  if (keyring) {
    const kept = present.filter((old) => !fresh.some((key) => key.fingerprints[0] === old.fingerprints[0]));
    return writeSteps(keyring, formatKeyring([...kept, ...fresh], keyring));
  }
  return fresh.flatMap((key) => writeSteps(`${TRUSTED_FOLDER}/${key.fingerprints[0]}.gpg`, key.bytes));
}

/** Out of the keyrings that apt trusts for everything, and out of the line's own. */
export function removeKeySteps(ids: readonly KeyId[], keyring: string | undefined): Step[] {
  return [...new Set([...trustedKeyrings(), ...(keyring ? [keyring] : [])])].flatMap((path): Step[] => {
    const keys = keysIn(path);
    const kept = keys.filter(({ fingerprints }) => !ids.some((id) => hasId(fingerprints, id)));
    if (kept.length === keys.length) return [];
    return kept.length === 0 ? [{ op: "remove", path }] : writeSteps(path, formatKeyring(kept, path));
  });
}
