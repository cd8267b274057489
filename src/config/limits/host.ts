import { MINUTE, MiB, SECOND } from "./units.ts";

export default {
  // Output

  /** Changed and failed states that the summary of a fleet run lists for one group: about a screenful. */
  summaryLinesMax: 20,
  /** Characters kept of each of those lines, so that a group costs a few kilobytes at most. */
  summaryLineCharsMax: 200,
  /** Hosts that the summary names for one group; the rest are counted. */
  summaryHostsMax: 50,

  // Commands

  /** The most that is kept of one output stream of a command. */
  commandOutputBytesMax: 128 * MiB,
  /** Between SIGTERM and SIGKILL for a command that has to stop: time to remove its lock and temporary files. */
  commandStopMsMax: 2 * SECOND,
  /** After a command exits, output from a child that it left behind, such as `tee`, is read for this long. */
  commandLingerMsMax: 100,
  /** A login profile, or a query to a system tool such as `systemctl` or `rpm`, that takes longer is stuck. */
  systemQueryMsMax: 1 * MINUTE,
  /** One of the system's tools gets this long to make a change, such as installing packages. */
  systemChangeMsMax: 120 * MINUTE,
  /** How long another program may hold the package lock. Unattended upgrades at first boot take several minutes. */
  packageLockMsMax: 15 * MINUTE,
  /** A query that may first have to download a repository's index, as dnf's do. */
  packageQueryMsMax: 15 * MINUTE,
  /** Grains wait this long for DNS when /etc/hosts lacks the host's name, then go on with the bare name. */
  hostLookupMsMax: 2 * SECOND,

  // HTTP and DNS

  /** An HTTP server that sends nothing for this long is given up on, however long the whole request may take. */
  httpSilenceMsMax: 2 * MINUTE,
  /** A response that is kept in memory. A download to a file has the setting `http_max_body` instead. */
  httpBodyBytesMax: 64 * MiB,
  /** Redirects in a row. Real chains have two or three. */
  httpRedirectsMax: 10,
  /** One name lookup, with the retries of its resolver. */
  dnsMsMax: 20 * SECOND,
  /** Trying whether an address that was looked up takes connections. */
  probeMsMax: 2 * SECOND,
  /** The longest wait that `network.connect` or `network.ping` may be given. The kernel gives up sooner. */
  reachMsMax: 5 * MINUTE,
  /** The longest span over which `ps.top` and `ps.cpu_percent` measure. More is likely milliseconds given as seconds. */
  samplingMsMax: 10 * MINUTE,
  /** From `system.reboot` or its kind to the shutdown itself: time for the job's return to be spooled and sent. */
  powerDelayMs: 3 * SECOND,
  /** What a blocking task gets beyond its own deadline, to start up and to report. */
  blockingGraceMs: 10 * SECOND,
  /** The most addresses that are listed for one network: a /12. */
  networkAddressesMax: 2 ** 20,
};
