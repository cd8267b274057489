// The settings of each way of logging in that `external_auth` can name.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { algorithmNamed } from "../formats/digest.ts";
import { type ArgValues, arg } from "../value/arg.ts";
import { errorCode, Failure } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { suggestion } from "../value/suggest.ts";
import type { Dict } from "../value/value.ts";
import type { MasterConfig } from "./master.ts";

/** Each is written with `^` before it. */
const fileKeys = {
  filename: arg.absolutePath("The file of users and passwords."),
  filetype: arg.oneOf("Its format.", ["text", "htpasswd", "htdigest"]).default("text"),
  realm: arg.string("For htdigest: the realm whose lines count.").optional(),
  hashtype: arg
    .string("For text: `plaintext`, or the hash whose hex digest stands for a password.")
    .default("plaintext"),
  field_separator: arg.string("For text: what parts a line's fields.").default(":"),
  username_field: arg.integer("For text: the number of the field with the name.", 1).default(1),
  password_field: arg.integer("For text: the number of the field with the password.", 1).default(2),
};
export type FileSettings = ArgValues<typeof fileKeys>;

export type Way =
  | ({ readonly name: "file" } & FileSettings)
  | { readonly name: "pam"; readonly service: string }
  | { readonly name: "sharedsecret"; readonly secret: string };

export const WAYS = ["file", "pam", "sharedsecret"];
const PAM_FOLDERS = ["/etc/pam.d", "/usr/lib/pam.d", "/usr/etc/pam.d"];

/** Throws what is wrong with its settings. */
export function readWay(config: MasterConfig, name: string): Way {
  const given = config.external_auth?.get(name)?.settings;
  if (!given || !WAYS.includes(name))
    throw new Failure(`saltbox has only ${WAYS.join(", ")}.${suggestion(name, WAYS)}`);
  const known = name === "file" ? Object.keys(fileKeys) : [];
  // A mistyped `^hashtype` would make each hash a password.
  const [unknown] = [...given.keys()].map(str).filter((key) => !known.includes(key));
  if (unknown !== undefined) throw new Failure(`It has no setting '^${unknown}'.${suggestion(unknown, known)}`);
  if (name === "file") return { name, ...readFileSettings(given) };
  if (name === "pam") {
    const service = config["auth.pam.service"];
    if (!/^\w[\w.-]*$/.test(service)) throw new Failure("'auth.pam.service' must be a name in /etc/pam.d.");
    return { name, service };
  }
  if (!config.sharedsecret) throw new Failure("The setting 'sharedsecret' is missing or empty.");
  return { name: "sharedsecret", secret: config.sharedsecret };
}

function readFileSettings(given: Dict): FileSettings {
  const entries = Object.entries(fileKeys).map(([key, field]) => [key, field.read(`^${key}`, given.get(key))]);
  const settings: FileSettings = Object.fromEntries(entries);
  const { filetype, realm, hashtype, field_separator, username_field, password_field } = settings;
  if (filetype === "htdigest" && !realm) throw new Failure("'^filetype: htdigest' needs '^realm'.");
  if (hashtype !== "plaintext") algorithmNamed(hashtype);
  if (field_separator === "") throw new Failure("'^field_separator' is empty.");
  if (username_field === password_field) throw new Failure("'^username_field' and '^password_field' are the same.");
  return settings;
}

export const faultText = (name: string, { message }: Failure): string =>
  `Logins by 'external_auth: ${name}' fail. ${message}`;

/** What can be known before anybody tries to log in. None of it stops the master. */
export const loginWarnings = (config: MasterConfig): string[] =>
  [...(config.external_auth?.keys() ?? [])].flatMap((name) => {
    try {
      return doubtsAbout(readWay(config, name));
    } catch (error) {
      if (error instanceof Failure) return [faultText(name, error)];
      throw error;
    }
  });

function doubtsAbout(way: Way): string[] {
  if (way.name === "file") checkPasswordFile(way.filename);
  if (way.name !== "pam") return [];
  const doubts: string[] = [];
  if (!PAM_FOLDERS.some((folder) => existsSync(`${folder}/${way.service}`)))
    doubts.push(`PAM has no service '${way.service}', so its rules for 'other' apply. Check 'auth.pam.service'.`);
  if (process.geteuid?.() !== 0)
    doubts.push(
      "The master is not root, so PAM can check other local users' passwords only if it may read /etc/shadow.",
    );
  return doubts;
}

/** Returns its size. */
export function checkPasswordFile(path: string): number {
  try {
    accessSync(path, constants.R_OK);
  } catch (error) {
    throw new Failure(`Cannot read ${path} (${errorCode(error)}).`);
  }
  const stat = statSync(path);
  if (!stat.isFile()) throw new Failure(`${path} is not a regular file.`);
  if (stat.mode & 0o002) throw new Failure(`Any user can write to ${path}. Run: chmod o-w ${path}`);
  return stat.size;
}
