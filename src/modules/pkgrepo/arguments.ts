// What can be said about a repository, to a state or to a function.
import { type ArgValues, arg } from "../../value/arg.ts";
import { isInt, itemsOf, type Value } from "../../value/value.ts";

const words = (doc: string) =>
  arg
    .custom(doc, "words joined by commas, or a list of them", (value) => {
      const listed = arg
        .strings(doc)
        .parts.convert(value)
        ?.flatMap((text) => text.split(/[,\s]+/));
      return listed?.filter(Boolean);
    })
    .optional();

/** YAML reads `0x1A2B3C4D` as a number, and so it does an ID that has only digits. */
function toKeyIds(value: Value): string[][] | undefined {
  const spellings = (itemsOf(value) ?? [value]).map((id) => {
    const texts = isInt(id) ? [id.toString(16), id.toString()].map((text) => text.padStart(8, "0")) : [id];
    return texts.flatMap((text) => {
      const digits = typeof text === "string" ? text.replace(/^0x|\s/gi, "").toUpperCase() : "";
      return /^[\dA-F]{8,64}$/.test(digits) ? [digits] : [];
    });
  });
  return spellings.every((texts) => texts.length > 0) ? spellings : undefined;
}

export const keyid = (doc: string) =>
  arg.custom(doc, "a key's fingerprint or ID in hexadecimal, or a list of them", toKeyIds).optional();

export const placeOptions = {
  ppa: arg.string("On Ubuntu, a Launchpad archive as `owner/name`, in place of `name`.").optional(),
  ppa_auth: arg.unsupported("Write the private archive's `deb` line, and put its password in auth.conf.d.", null),
  copr: arg.unsupported("Give the project's baseurl and gpgkey.", null),
  basedir: arg.strings("The folders of .repo files (dnf). By default, /etc/yum.repos.d.").optional(),
};

export const repositorySettings = {
  ...placeOptions,
  humanname: arg.string("The repository's title (dnf).").optional(),
  enabled: arg.boolean("Whether it is used. apt has a disabled line commented out.").optional(),
  disabled: arg.boolean("The opposite of `enabled`.").optional(),
  comments: arg.strings("Comments to keep with it.").optional(),
  file: arg.absolutePath("The .list file for a line that is new or changes (apt).").optional(),
  clean_file: arg.boolean("When the line is written, drop everything else in `file` (apt).").default(false),
  dist: arg.string("The release, in place of the line's (apt).").optional(),
  comps: words("The components, in place of the line's (apt)."),
  architectures: words("The architectures, in place of the line's (apt)."),
  signedby: arg.absolutePath("The keyring, if the line has no `signed-by` (apt).").optional(),
  key_url: arg.strings("The signing key's salt://, http(s):// or local address (apt).").optional(),
  key_text: arg.string("The signing key itself, in ASCII armour (apt).").optional(),
  keyid: keyid("The signing key's fingerprint, to fetch from `keyserver` (apt)."),
  keyserver: arg.string("A keyserver's name, or its hkp://, hkps:// or http(s):// address (apt).").optional(),
  aptkey: arg
    .boolean("With False, a key is never trusted for all repositories, so `signed-by` is required.")
    .default(true),
  allow_insecure_key: arg.boolean("Accept a `key_url` that starts with http://.").default(true),
  refresh: arg.boolean("Refresh the package lists after a change (apt; dnf does so when next used).").default(true),
  refresh_db: arg.boolean("An older name for `refresh`.").optional(),
  consolidate: arg.unsupported("Use `clean_file`, or pkgrepo.absent for the other lines."),
  options: arg.extra("Any other setting of a .repo file, such as `baseurl`, `gpgcheck` or `gpgkey`. '' deletes one."),
};

export type Place = Partial<ArgValues<typeof placeOptions>>;
export type Settings = ArgValues<typeof repositorySettings> & { readonly saltenv: string };
