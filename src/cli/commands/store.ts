// `saltbox store`: moves a master's store between SQLite and PostgreSQL.
import { resolve } from "node:path";
import { type MasterConfig, masterKeys } from "../../config/master.ts";
import { failureOf } from "../../setup/backup/faults.ts";
import { copyBetween, type OnProgress, type Place } from "../../setup/store-copy/copy.ts";
import { databasePlace, Unconfirmed } from "../../setup/store-copy/database.ts";
import { filePlace } from "../../setup/store-copy/file.ts";
import { databaseOf, storePath } from "../../store/open.ts";
import { arg } from "../../value/arg.ts";
import { fingerprint, readKeyPair } from "../../wire/link-keys.ts";
import { defineCommand, flag, UsageFailure } from "../flags.ts";
import { loadConfig } from "../settings.ts";
import { configFlags, pathArg } from "../shared-flags.ts";
import { printLine, printNotice } from "../stdio.ts";

const EMBEDDED = "embedded";
const PROGRESS_MS = 10_000;

/** A mistyped URL may hold a password, and so must not be shown as the name of a file. */
const isAddress = (word: string): boolean => /^[\w+.-]+:|:\/\/|:.*@|password\s*=/i.test(word);

function placeOf(word: string | undefined, config: MasterConfig, passwordFile: string | undefined): Place {
  if (word === "") throw new UsageFailure(`A store is '${EMBEDDED}', a SQLite file or a postgres:// URL.`);
  if (word !== undefined && word !== EMBEDDED && !isAddress(word)) return filePlace(resolve(word));
  const store = word ?? config.store;
  // The configured database's password is not for another.
  const isOther = config.store !== undefined && config.store !== EMBEDDED && store !== config.store;
  const ownFile = isOther ? undefined : config.store_password_file;
  const store_password_file = word === undefined ? (ownFile ?? passwordFile) : (passwordFile ?? ownFile);
  const address = databaseOf({ ...config, store, store_password_file });
  if (address) return databasePlace(address);
  const keyPair = readKeyPair(config.pki_dir);
  return filePlace(storePath(config.data_dir), keyPair && fingerprint(keyPair.publicKey));
}

export default defineCommand({
  summary: "Copy a master's store between SQLite and PostgreSQL.",
  usage: "copy",
  details:
    "A STORE is `embedded` (SQLite in the master's data_dir), the path of a SQLite file, or a postgres:// URL. The " +
    "end that is left out is the configured store. No master may be using either, and the target must be empty. " +
    "It gets all or nothing: every row is read back and compared first. The source stays as it is.",
  flags: {
    from: flag.value("--from=STORE", arg.string("The store to read.").optional()),
    to: flag.value("--to=STORE", arg.string("The store to fill.").optional()),
    passwordFile: flag.value(
      "--password-file=FILE",
      pathArg("The password for a URL that is typed here; by default, $SALTBOX_STORE_PASSWORD or $PGPASSWORD."),
    ),
    ...configFlags,
  },
  examples: [
    ["copy --from embedded", "Fill the database that 'store' names from this master's embedded store."],
    ["copy --to embedded", "Go back from that database to SQLite."],
    ["copy --to postgres://saltbox@db2/saltbox --password-file db2.txt", "Move to another database."],
  ],
  async run(invocation) {
    const { words, flags } = invocation;
    if (words.join() !== "copy" || (flags.from ?? flags.to) === undefined)
      throw new UsageFailure("Write 'copy' with --from STORE, --to STORE, or both.");
    const { config } = loadConfig("master", masterKeys, invocation);
    const [from, to] = [placeOf(flags.from, config, flags.passwordFile), placeOf(flags.to, config, flags.passwordFile)];
    if (from.name === to.name) throw new UsageFailure(`Both ends are ${from.name}.`);
    const counts = await copyShowingProgress(from, to);
    printLine(`Copied ${from.name} to ${to.name}, and verified it.`);
    for (const [{ holds }, count] of counts) printLine(`  ${`${holds}:`.padEnd(18)}${count}`);
    printLine("Start masters on the copy only. The original would send its waiting jobs a second time.");
    return 0;
  },
});

async function copyShowingProgress(from: Place, to: Place) {
  let shownAt = performance.now();
  const onProgress: OnProgress = (doing, { holds }, rows) => {
    if (performance.now() - shownAt < PROGRESS_MS) return;
    shownAt = performance.now();
    printNotice(`${doing} ${holds.toLowerCase()}: ${rows} so far.`);
  };
  try {
    return await copyBetween(from, to, onProgress);
  } catch (error) {
    const inDoubt = "It has all of the copy or none. Run this again: if that finds it not empty, it has all.";
    throw failureOf(error, "Cannot copy the store", error instanceof Unconfirmed ? inDoubt : "Nothing was copied.");
  }
}
