import { KiB, MiB, SECOND } from "./units.ts";

export default {
  // The HTTP API

  /** The most that `max_request_body_size` can be set to. A body over that setting gets 413. */
  apiBodyBytesMax: 64 * MiB,
  /** A body that carries a login, and so is read before the caller is known. A larger one gets 413. */
  apiLoginBytesMax: 16 * KiB,
  /** For a request's body to arrive. A slower one gets 408. */
  apiBodyMsMax: 30 * SECOND,
  /** A connection that neither sends a request nor takes its answer for this long is closed. */
  apiIdleMsMax: 30 * SECOND,
  /** Requests that are being answered, each with a connection to the master. A further one gets 429. */
  apiRequestsMax: 256,
  /** Of those, the requests of one user. */
  apiRequestsPerUserMax: 128,
  /** Requests from one address whose caller is not known yet. A further one gets 429. */
  apiStrangersPerAddressMax: 128,
  /** Logins and tokens that the master is asked about at once. Further ones wait. */
  apiLoginChecksMax: 32,
  /** Commands in one request. More get 413. */
  apiCommandsMax: 1000,
  /** Look-ups that run at once, each in a process. Further ones wait, within `rest_timeout`. */
  apiLookUpsMax: 32,
  /** Of those, the look-ups of one user. */
  apiLookUpsPerUserMax: 8,
  /** Open event streams and WebSockets. A further one gets 429. */
  apiStreamsMax: 128,
  /** Of those, the streams of one user. */
  apiStreamsPerUserMax: 32,
  /** What may wait for a stream's client. One that falls further behind is dropped. */
  apiBacklogBytesMax: 8 * MiB,
  /** Wrong passwords from one address that still count. With as many, its logins get 429. */
  apiFailedLoginsMax: 10,
  /** How long a wrong password counts. */
  apiFailedLoginMs: 60 * SECOND,
  /** How long the link that `--web` prints can be used. */
  webLinkMsMax: 3600 * SECOND,
  /** For the API's process to start listening. */
  apiStartMsMax: 30 * SECOND,
};
