import { KiB, MiB, SECOND } from "./units.ts";

export default {
  // Logins and the remote command line

  /** A longer password is refused. PAM takes no more. */
  passwordBytesMax: 511,
  /** Passwords that PAM or a slow hash checks at once, each in a process of its own. */
  loginChecksMax: 8,
  /** Logins that wait for one of those places. A further one gets 429. */
  loginsWaitingMax: 64,
  /** For a password to be checked, its wait included. After that the check is ended, and the login gets 503. */
  loginCheckMsMax: 30 * SECOND,
  /** The file of `external_auth: file`, which is read at each login. */
  passwordFileBytesMax: 4 * MiB,
  /** A command with `--url` takes a connection for lost when nothing has come for this long. */
  remoteSilenceMsMax: 40 * SECOND,
  /** What may wait for a command with `--url` before the API stops reading from the master. */
  remoteBacklogBytesMax: 512 * KiB,
};
