// Small records for the store's tests.
export const jidOf = (index) => String(index).padStart(20, "0");

export const host = (minion, status = "sent", changedAt = 1000) => ({ minion, status, cause: "", changedAt });

export function addJob(index, { hosts = [host("web1")], createdAt = 1000, call = new Uint8Array([1]) } = {}) {
  const targeted = { target: "*", targetType: "glob", timeoutMs: 5000, follow: false };
  const job = {
    jid: jidOf(index),
    requestId: `request ${index}`,
    fun: "test.ping",
    user: "root",
    createdAt,
    ...targeted,
  };
  return { op: "addJob", job, call, hosts };
}

export const returned = (index, body, { minion = "web1", at = 1000 } = {}) => ({
  op: "updateHost",
  jid: jidOf(index),
  host: { ...host(minion, "returned", at), retcode: 0, success: true, hasBody: true },
  body,
});

/** A job with one host, made and returned at this time. */
export const finishedJob = (index, body, at = 1000) => [
  addJob(index, { createdAt: at }),
  returned(index, body, { at }),
];

export const putKey = (id, state = "accepted", publicKey = `key of ${id}`) => ({
  op: "putKey",
  key: { id, state, publicKey },
});

export async function pruneAll(store, { finishedBefore = 0, bytesMax = Number.MAX_SAFE_INTEGER }) {
  for (let total = 0; ; ) {
    const removed = await store.prune({ finishedBefore, bytesMax });
    if (removed === 0) return total;
    total += removed;
  }
}

export const jidsIn = async (store) => (await store.jobs({ limit: 1000 })).map(({ job }) => job.jid);
