// A minion that shares no code with saltbox: the zeromq package under Node. It returns what it was asked to run.
const { randomBytes } = require("node:crypto");
const { decode, encode } = require("@msgpack/msgpack");
const { curveKeyPair, Dealer } = require("zeromq");

const { link_port, join_port } = JSON.parse(process.argv[2]);
const id = "independent";

const Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
const toHex = (z85) =>
  z85.replace(/.{5}/g, (group) =>
    [...group]
      .reduce((sum, digit) => sum * 85 + Z85.indexOf(digit), 0)
      .toString(16)
      .padStart(8, "0"),
  );
const toZ85 = (hex) =>
  hex.replace(/.{8}/g, (word) =>
    [4, 3, 2, 1, 0].map((place) => Z85[Math.floor(Number.parseInt(word, 16) / 85 ** place) % 85]).join(""),
  );

async function main() {
  const { publicKey, secretKey } = curveKeyPair();
  const body = JSON.stringify({ id, publicKey: toHex(publicKey) });
  const { masterKey } = await (await fetch(`http://127.0.0.1:${join_port}/v1/join`, { method: "POST", body })).json();
  const dealer = new Dealer({
    routingId: randomBytes(8).toString("hex"),
    curveServerKey: toZ85(masterKey),
    curvePublicKey: publicKey,
    curveSecretKey: secretKey,
  });
  dealer.connect(`tcp://127.0.0.1:${link_port}`);
  const send = (message, value) => dealer.send(encode([message, value ? encode(value) : new Uint8Array()]));

  await send({ type: "hello", oldestVersion: 1, newestVersion: 1, expectedId: id, purpose: "daemon", release: "0" });
  for await (const [frame] of dealer) {
    const [{ type, jid, fun }, call] = decode(frame);
    if (type === "heartbeat") await send({ type, clockMs: performance.now() });
    if (type === "welcome") {
      const ready = { type: "ready", clockMs: performance.now(), journalId: id, isFirstLink: true };
      await send(ready, { grains: { runtime: "node" }, jobs: {} });
    }
    if (type === "job") {
      const outcome = { type: "outcome", jid, status: "returned", cause: "", retcode: 0, success: true };
      await send(outcome, [fun, ...decode(call).arg]);
    }
  }
}

main();
