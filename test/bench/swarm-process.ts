// One process of a Swarm. Each of its minions has a key and a connection of its own, and speaks the real protocol.
import { decodeDict, encode } from "../../src/value/codec.ts";
import { repeat } from "../chaos/load.ts";
import { type MinionPeer, newKeyPair, offerKey } from "../support/peer.ts";
import { greet } from "./swarm-socket.ts";

const minions = new Map<string, MinionPeer>();
const keyPairs = new Map();
let master = { port: 0, key: "" };
const TRUE = encode(true);
/** Returns by function. Any other gets `True`. */
const answers = new Map();
let commonGrains = new Map();

const grainsOf = (id) => {
  const number = Number(/\d+$/.exec(id)[0]);
  return {
    ...Object.fromEntries(commonGrains),
    id,
    role: ["web", "db", "cache", "queue"][number % 4],
    rack: number % 50,
  };
};

/** Like a real minion, it tries again if the master turns it away. */
async function connect(id, isFirstLink) {
  const earlier = minions.get(id);
  earlier?.channel.post({ type: "goodbye" });
  while (earlier && !earlier.isClosed) await earlier.roundTrip();
  for (;;) {
    const minion = await greet(master.port, id, keyPairs.get(id), master.key);
    if (minion) {
      minions.set(id, minion);
      minion.answer = ({ fun }) => answers.get(fun) ?? TRUE;
      await minion.ready({ grains: grainsOf(id), isFirstLink });
      if (!minion.isClosed) return;
    }
    await Bun.sleep(Math.random() * 1000);
  }
}

const among = (ids) => ids.flatMap((id) => minions.get(id) ?? []);

const orders = {
  async join({ ports, ids, grains }) {
    commonGrains = decodeDict(grains);
    await repeat(ids.length, 50, async (index) => {
      const keyPair = newKeyPair();
      const { masterKey } = await offerKey(ports, ids[index], keyPair.publicKey);
      master = { port: ports.link_port, key: masterKey };
      keyPairs.set(ids[index], keyPair);
      await connect(ids[index], true);
    });
  },
  /** All at once, which is harder on the master than real minions are. */
  comeBack: () => orders.reconnect([...minions.keys()]),
  async reconnect(ids) {
    await Promise.all(among(ids).map(({ id }) => connect(id, false)));
  },
  /** libzmq's queues grow by two blocks of 256 messages each way, and then stay as they are. */
  async fillQueues() {
    for (let done = 0; done < 520; done++) await Promise.all([...minions.values()].map((minion) => minion.roundTrip()));
  },
  answerTo(answer) {
    answers.set(answer.fun, answer.body);
  },
  fetchPillars: (key) => orders.refreshPillars({ key, ids: [...minions.keys()] }),
  /** Gives how many got a pillar with their own id under this key. */
  async refreshPillars({ key, ids }) {
    const fetch = async (minion) => {
      const grains = new Map(Object.entries(grainsOf(minion.id)));
      const { value } = await minion.request("pillar.refresh", new Map([["grains", grains]]));
      return value?.get(key) === minion.id;
    };
    return (await Promise.all(among(ids).map(fetch))).filter(Boolean).length;
  },
};

process.on("message", async ({ name, argument }) => process.send({ result: await orders[name](argument) }));
process.on("disconnect", () => process.exit(0));
