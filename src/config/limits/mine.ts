export default {
  // Mine and peers

  /** Minions whose grains are read from the master in one request. */
  cacheIdsMax: 128,
};
