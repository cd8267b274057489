// The key pairs of the host and of its users.
import { readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import { systemText, unlessRefused } from "../../host/system-file.ts";
import { readText } from "../../host/text-file.ts";
import { readUserFile } from "../../host/user-file.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, itemsOf, type Value } from "../../value/value.ts";
import { describeUser, findUser, type User } from "../user/describe.ts";
import { allRecords } from "../user/records.ts";

const USUAL_NAMES = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];

export const someUsers = arg.value("A user, or a list of them. By default, all.").default(null);

export const chosenUsers = (choice: Value): User[] =>
  choice
    ? (itemsOf(choice) ?? [choice]).flatMap((name) => findUser({ name: str(name) }) ?? [])
    : allRecords("passwd", undefined).map((record) => describeUser(record, undefined));

const host_keys = defineFunction({
  doc: "Return the host's keys, by type.",
  example: "private=False",
  args: {
    keydir: arg.absolutePath("The folder that holds them.").default("/etc/ssh"),
    private: arg.boolean("Include the private keys.").default(true),
    certs: arg.boolean("Include the certificates.").default(true),
  },
  run(args) {
    const keys: Dict = new Map();
    for (const file of readdirSync(args.keydir).sort()) {
      const [, type, ending = ""] = /^ssh_host_(.+)_key((?:-cert)?\.pub)?$/.exec(file) ?? [];
      const isWanted = ending === "" ? args.private : ending === ".pub" || args.certs;
      if (type && isWanted) keys.set(type + ending, systemText(join(args.keydir, file)) ?? "");
    }
    return keys;
  },
});

const user_keys = defineFunction({
  doc: "Return the key pairs in users' .ssh folders.",
  example: "root prvfile=False",
  args: {
    user: someUsers,
    pubfile: arg.value("The public key's file, or False for none. By default, the usual ones.").default(null),
    prvfile: arg.value("The private key's file, or False for none. By default, the usual ones.").default(null),
  },
  run({ user, pubfile, prvfile }) {
    const chosen = (file: Value, ending: string) =>
      file === false ? [] : typeof file === "string" ? [file] : USUAL_NAMES.map((name) => name + ending);
    const keysOf = ({ home }: User): Dict =>
      new Map(
        [...chosen(pubfile, ".pub"), ...chosen(prvfile, "")].flatMap((file) => {
          const text = unlessRefused(() => readUserFile(resolve(home, ".ssh", file)));
          return text === undefined ? [] : [[basename(file), text.trim()] as const];
        }),
      );
    const found = chosenUsers(user).map((account) => [account.name, keysOf(account)] as const);
    return new Map(found.filter(([, keys]) => keys.size > 0));
  },
});

const key_is_encrypted = defineFunction({
  doc: "Return whether a private key needs a passphrase.",
  example: "/root/.ssh/id_ed25519",
  args: { key: arg.absolutePath("The key's file.") },
  run({ key }) {
    const [, kind, body] = /-----BEGIN ([A-Z ]*)PRIVATE KEY-----(.*?)-----END/s.exec(readText(key)) ?? [];
    if (body === undefined) throw new Failure(`${key} is not a private key.`);
    if (kind !== "OPENSSH ") return kind === "ENCRYPTED " || body.includes("ENCRYPTED");
    // OpenSSH's own format names its cipher first.
    return !Buffer.from(body, "base64").toString("latin1").startsWith("openssh-key-v1\0\0\0\0\x04none");
  },
});

export const keyPairFunctions = { host_keys, user_keys, key_is_encrypted };
