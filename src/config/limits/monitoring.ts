export default {
  // Monitoring
  /** `/health` answers 503 when the master has not written to its store in this time. */
  healthMsMax: 3000,
  /** One trial write serves all checks for this long, so that asking often costs the disk nothing more. */
  storeProbeReuseMs: 1000,
  /** A scrape gives up on the store after this, and goes on without it. */
  metricsStoreMsMax: 2000,
  /** `/metrics` answers 503 when the master has not answered in this time. Prometheus waits 10 s by default. */
  metricsMsMax: 6000,
};
