// Launchpad's personal package archives, which Ubuntu names as `ppa:owner/name`.
import type { Context } from "../../declare/context.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import type { Dict } from "../../value/value.ts";
import { SOURCE_FOLDER } from "../pkg/apt.ts";
import type { Place } from "./arguments.ts";
import { download, type KeyId } from "./keys.ts";

export const PPA_KEYSERVER = "hkps://keyserver.ubuntu.com";
const PPA_ORIGIN = "https://ppa.launchpadcontent.net";
const UBUNTUS = new Set(["Ubuntu", "Mint", "neon", "Pop"]);

export interface Ppa {
  readonly owner: string;
  readonly archive: string;
  readonly label: string;
  readonly line: string;
  readonly file: string;
}

/** As in Salt, `ppa` counts on Ubuntu only, so that one state can also carry a line for Debian in its name. */
export function ppaOf(name: string, { ppa }: Place, grains: Dict): Ppa | undefined {
  const isUbuntu = UBUNTUS.has(str(grains.get("os") ?? ""));
  const written = isUbuntu && ppa ? ppa : name.startsWith("ppa:") ? name : undefined;
  if (written === undefined) return undefined;
  if (!isUbuntu) throw new Failure(`${written} is for Ubuntu. On this system, write the archive's deb line.`);
  const [, owner, archive = "ppa"] = /^(?:ppa:)?(\w[\w+.-]*)(?:\/(?:ubuntu\/)?(\w[\w+.-]*))?$/.exec(written) ?? [];
  if (!owner) throw new Failure(`${JSON.stringify(written)} is not a PPA. Write it as owner/name.`);
  const release = str(grains.get("oscodename") ?? "");
  return {
    owner,
    archive,
    label: `ppa:${owner}/${archive}`,
    line: `deb ${PPA_ORIGIN}/${owner}/${archive}/ubuntu ${release} main`,
    file: `${SOURCE_FOLDER}/${owner}-ubuntu-${archive}-${release}.list`,
  };
}

/** Older tools wrote an older address for the same archives. */
export const withCurrentPpaOrigin = (uri: string): string =>
  uri.replace(/^https?:\/\/ppa\.launchpad(content)?\.net(?=\/)/, PPA_ORIGIN);

export function signingKeyOf({ owner, archive }: Ppa, context: Context): KeyId {
  const record = download(context, `https://api.launchpad.net/1.0/~${owner}/+archive/ubuntu/${archive}`).toString();
  const fingerprint = /"signing_key_fingerprint":\s*"([\dA-F]{40})"/.exec(record)?.[1];
  if (!fingerprint) throw new Failure(`Launchpad names no signing key for ${owner}/${archive}. Give its keyid.`);
  return [fingerprint];
}
