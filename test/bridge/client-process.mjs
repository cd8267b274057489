// Salt minions' end of the wire, on Node and libzmq. It shares no code with the bridge, and client.ts drives it.
import crypto from "node:crypto";
import { createInterface } from "node:readline";
import { decode, encode } from "@msgpack/msgpack";
import zmq from "zeromq";

const { publish_port, ret_port } = JSON.parse(process.argv[2]);
const REPLY_MS_MAX = 120_000;
const MARK = "pickle::";
const context = new zmq.Context({ maxSockets: 16_384, blocky: false });
const keyPairs = new Map();
const minions = new Map();
const kept = [];

function head(tag, count) {
  const bytes = Buffer.alloc(5, tag);
  bytes.writeUInt32BE(count, 1);
  return bytes;
}

/** As Salt does, it packs bytes with the type for text. */
function pack(value) {
  if (value instanceof Uint8Array) return Buffer.concat([head(0xdb, value.length), value]);
  if (Array.isArray(value)) return Buffer.concat([head(0xdd, value.length), ...value.map(pack)]);
  if (value === null || typeof value !== "object") return encode(value);
  if ("$packed" in value) return Buffer.from(value.$packed, "hex");
  if ("$kept" in value) return kept[value.$kept];
  if ("$filler" in value) return pack(Buffer.alloc(value.$filler, "x"));
  if ("$bytes" in value) return pack(Buffer.from(value.$bytes, "hex"));
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return Buffer.concat([head(0xdf, entries.length), ...entries.flat().map(pack)]);
}

const macOf = (key, bytes) => crypto.createHmac("sha256", key.subarray(24)).update(bytes).digest();

function seal(key, value) {
  const iv = crypto.randomBytes(16);
  const cipher = crypto.createCipheriv("aes-192-cbc", key.subarray(0, 24), iv);
  const sealed = Buffer.concat([iv, cipher.update(MARK), cipher.update(pack(value)), cipher.final()]);
  return Buffer.concat([sealed, macOf(key, sealed)]);
}

function open(key, box, nonce = "") {
  if (!key || !macOf(key, box.subarray(0, -32)).equals(box.subarray(-32))) return undefined;
  const decipher = crypto.createDecipheriv("aes-192-cbc", key.subarray(0, 24), box.subarray(0, 16));
  const plain = Buffer.concat([decipher.update(box.subarray(16, -32)), decipher.final()]);
  const start = MARK + nonce;
  if (plain.toString("latin1", 0, start.length) !== start) throw new Error("The reply has the wrong nonce.");
  return decode(plain.subarray(start.length));
}

const numberOf = (bytes) => BigInt(`0x${bytes.toString("hex")}`);

function newKeyPair() {
  const { publicKey, privateKey } = crypto.generateKeyPairSync("rsa", { modulusLength: 2048 });
  const block = Buffer.from(`6b${"bb".repeat(249)}ba${Buffer.from("salt").toString("hex")}cc`, "hex");
  const signed = numberOf(crypto.privateEncrypt({ key: privateKey, padding: crypto.constants.RSA_NO_PADDING }, block));
  const modulus = numberOf(Buffer.from(publicKey.export({ format: "jwk" }).n, "base64url"));
  const smaller = 2n * signed < modulus ? signed : modulus - signed;
  const tok = Buffer.from(smaller.toString(16).padStart(512, "0"), "hex");
  return { privateKey, pub: publicKey.export({ type: "spki", format: "pem" }), tok };
}

/** On a connection of its own, as each of a minion's job processes has. */
async function exchange(address, frame) {
  const socket = new zmq.Request({ context, linger: 0, receiveTimeout: REPLY_MS_MAX });
  try {
    socket.connect(`tcp://${address}:${ret_port}`);
    await socket.send(frame);
    return decode((await socket.receive())[0]);
  } finally {
    socket.close();
  }
}

const newNonce = () => crypto.randomBytes(16).toString("hex");

function tell(message) {
  function asJson(key, value) {
    return this[key] instanceof Uint8Array ? { $bytes: Buffer.from(this[key]).toString("hex") } : value;
  }
  process.stdout.write(`${JSON.stringify(message, asJson)}\n`);
}

class Minion {
  serial = 0;

  constructor(handle, { id, version, key, hash, address }) {
    if (!keyPairs.has(key)) keyPairs.set(key, newKeyPair());
    Object.assign(this, { handle, id, version, hash, address }, keyPairs.get(key));
    this.algorithms = { enc_algo: `OAEP-${hash}`, sig_algo: `PKCS1v15-${hash}` };
  }

  decrypt(bytes) {
    return crypto.privateDecrypt({ key: this.privateKey, oaepHash: this.hash }, bytes);
  }

  keyIn(bytes) {
    return Buffer.from(this.decrypt(bytes).toString(), "base64");
  }

  verify(data, signature, hash = this.hash) {
    if (!crypto.verify(hash, data, this.masterKey, signature)) throw new Error("The master's signature is wrong.");
  }

  privateText() {
    return this.privateKey.export({ type: "pkcs1", format: "pem" });
  }

  keep(value) {
    return { $kept: kept.push(pack(value)) - 1 };
  }

  publicKey() {
    return this.pub;
  }

  async signIn(fields = {}) {
    const { id, pub, version, masterKey, hash } = this;
    const nonce = newNonce();
    const challenge = crypto.randomBytes(32);
    const token = masterKey && crypto.publicEncrypt({ key: masterKey, oaepHash: hash }, challenge);
    const load = { cmd: "_auth", id, pub, nonce, token, ...this.algorithms, ...fields };
    const signed = await exchange(this.address, pack({ enc: "clear", load, version }));
    if (!signed.sig) return signed;
    const reply = decode(signed.load);
    if (reply.nonce !== nonce) throw new Error("The sign-in's reply has the wrong nonce.");
    if (!reply.aes) return reply;
    this.masterKey ??= reply.pub_key;
    this.verify(signed.load, signed.sig);
    if (token && !challenge.equals(this.decrypt(reply.token))) throw new Error("The master did not read the token.");
    const shared = this.keyIn(reply.aes);
    if (!this.shared?.equals(shared)) this.serial = 0;
    this.shared = shared;
    this.session = version >= 3 ? this.keyIn(reply.session) : shared;
    return { ...reply, aes: shared.toString("base64"), session: reply.session && this.session.toString("base64") };
  }

  async request(fields, { envelope = {}, without = [], isRetried = true } = {}) {
    const { id, tok, version, session } = this;
    const ts = version >= 3 ? Math.floor(Date.now() / 1000) : undefined;
    const load = { id, tok, ts, nonce: newNonce(), ...fields };
    for (const name of without) delete load[name];
    const outside = version >= 3 ? { id, ...this.algorithms } : {};
    const sent = { frame: pack({ enc: "aes", load: seal(session, load), version, ...outside, ...envelope }), session };
    this.last = sent.frame.length < 100_000 ? { ...sent, nonce: load.nonce } : undefined;
    const reply = await this.send({ ...sent, nonce: load.nonce });
    if (reply !== "bad load" || !isRetried || !(await this.signIn()).aes) return reply;
    return this.request(fields, { envelope, without, isRetried: false });
  }

  replay() {
    return this.send(this.last);
  }

  async send({ frame, session, nonce }) {
    const reply = await exchange(this.address, frame);
    if (reply instanceof Uint8Array) return open(session, reply, nonce);
    if (!reply?.pillar) return reply;
    const { data, sig } = open(this.keyIn(reply.key), reply.pillar);
    this.verify(data, sig);
    if (decode(data).nonce !== nonce) throw new Error("The pillar has the wrong nonce.");
    return decode(data).pillar;
  }

  raw(value) {
    return exchange(this.address, pack(value));
  }

  subscribe({ isFiltering = false } = {}) {
    this.unsubscribe();
    this.subscriber = new zmq.Subscriber({ context, linger: 0, reconnectInterval: 100 });
    const topics = isFiltering ? ["broadcast", crypto.createHash("sha1").update(this.id).digest("hex")] : [""];
    this.subscriber.subscribe(...topics);
    this.subscriber.connect(`tcp://${this.address}:${publish_port}`);
    void this.listen(this.subscriber);
  }

  unsubscribe() {
    this.subscriber?.close();
  }

  async listen(subscriber) {
    for await (const frames of subscriber) {
      const { load, sig, sig_algo } = decode(frames.at(-1));
      if (!open(this.shared, load)) await this.signIn().catch(() => {});
      const job = open(this.shared, load);
      if (!job || job.serial <= this.serial) continue;
      this.verify(load, sig, sig_algo.split("-")[1]);
      this.serial = job.serial;
      tell({ handle: this.handle, job });
    }
  }
}

createInterface({ input: process.stdin })
  .on("close", () => process.exit())
  .on("line", async (line) => {
    const { call, handle, settings, method, args } = JSON.parse(line);
    if (!minions.has(handle)) minions.set(handle, new Minion(handle, settings));
    try {
      tell({ call, result: await minions.get(handle)[method](...args) });
    } catch (error) {
      tell({ call, error: error.stack });
    }
  });
