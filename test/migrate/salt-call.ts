// Stands in for salt-call with the module that `migrate compare` gives it. Its answers are in `answers.json` of the
// configuration folder, and the master's files in `tree/` beside that.
import { existsSync, readFileSync, statSync } from "node:fs";
import { parseJson } from "../../src/formats/json.ts";
import { decode, encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { BlockingSocket, SocketEnded } from "../../src/wire/blocking-socket.ts";

const folder = process.argv[process.argv.indexOf("-c") + 1];
const answers = parseJson(readFileSync(`${folder}/answers.json`, "utf8"), "answers.json");
const served = (url) => `${folder}/tree/${url.slice("salt://".length)}`;
const functions = {
  "cp.envs": () => ["base"],
  "cp.list_master": () => [...new Bun.Glob("**").scanSync(`${folder}/tree`)],
  "cp.list_master_dirs": () => [],
  "cp.list_master_symlinks": () => dict(),
  "cp.cache_file": (url) => existsSync(served(url)) && served(url),
  "cp.stat_file": (url) => statSync(served(url)).mode,
};

const socket = new BlockingSocket(3);
try {
  for (;;) {
    const [fun, positional] = decode(socket.receive(Infinity).body);
    const value = answers.has(fun) ? answers.get(fun) : functions[fun](...positional);
    if (value === "exit") throw new Error("The master hung up.");
    socket.send({}, encode(dict({ value })), Infinity);
  }
} catch (error) {
  if (!(error instanceof SocketEnded)) console.log(error.message);
}
