// Restarting the minion, and the keys of the master on this host, which pillar templates read to list the fleet.
import { basename, dirname, join } from "node:path";
import { limits } from "../../config/limits.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { addon } from "../../host/native/load.ts";
import { shortSocketPath } from "../../host/private-files.ts";
import { KEY_SECTIONS, KEY_STATES } from "../../store/records.ts";
import { errorCode, Failure } from "../../value/failure.ts";
import { BlockingSocket } from "../../wire/blocking-socket.ts";
import { connectFailure, LOCAL_VERSION, type LocalAnswer, type LocalRequest, socketPath } from "../../wire/local.ts";
import type { Results } from "../../wire/operations.ts";
import { restart } from "./restart.ts";

function connect(path: string): BlockingSocket {
  try {
    using short = shortSocketPath(path);
    return new BlockingSocket(addon().connectUnix(short.path));
  } catch (error) {
    throw connectFailure("master", path, errorCode(error));
  }
}

/** While pillar compiles, `sockDir` is the master's own. A minion's lies beside it. */
function masterKeys(sockDir: string): Results["keys.list"] {
  const socket = connect(
    socketPath("master", basename(sockDir) === "minion" ? join(dirname(sockDir), "master") : sockDir),
  );
  const deadline = performance.now() + limits.daemonSilenceMsMax;
  try {
    socket.send({ version: LOCAL_VERSION, id: 1, operation: "keys.list" } satisfies LocalRequest, undefined, deadline);
    const answer = socket.receive(deadline).message as Exclude<LocalAnswer, { type: "item" }>;
    if (answer.type === "failure") throw new Failure(answer.message);
    return answer.result as Results["keys.list"];
  } finally {
    socket.close();
  }
}

const list = defineFunction({
  doc: "List the ids that the master on this host has keys for, by state, as `saltbox key` does.",
  args: {},
  run(_, { config }) {
    const keys = masterKeys(config.sock_dir).toSorted((a, b) => (a.id.toLowerCase() < b.id.toLowerCase() ? -1 : 1));
    const idsIn = (state: string) => keys.filter((key) => key.state === state).map(({ id }) => id);
    return new Map(KEY_STATES.map((state) => [KEY_SECTIONS[state], idsIn(state)]));
  },
});

export default { functions: { list, restart } } satisfies Module;
