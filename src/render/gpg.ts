// The gpg renderer: replaces each PGP message with its plain text, using the system's gpg.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { limits } from "../config/limits.ts";
import type { MinionConfig } from "../config/minion.ts";
import { textIfValid } from "../formats/digest.ts";
import { runProgram } from "../host/run.ts";
import { Failure, messageOf, type Place, placeText } from "../value/failure.ts";
import { isDict, type Value } from "../value/value.ts";
import type { RenderedData } from "./traced.ts";

const BEGIN = "-----BEGIN PGP MESSAGE-----";
const END = "-----END PGP MESSAGE-----";

export class Decrypter {
  private readonly keyFolder: string;
  private readonly known = new Map<string, Uint8Array>();
  /** YAML aliases share containers, and plain text must not be decrypted again. */
  private readonly visited = new Set<Value>();

  constructor(config: MinionConfig) {
    this.keyFolder = config.gpg_keydir ?? join(config.config_dir, "gpgkeys");
  }

  /** Lists and dicts are changed in place, so that their places stay known. A binary secret becomes bytes. */
  value(value: Value, place: Place, placeOf: RenderedData["placeOf"] = () => undefined): Value {
    if (typeof value === "string") return this.scalar(value, place);
    if ((!isDict(value) && !Array.isArray(value)) || this.visited.has(value)) return value;
    this.visited.add(value);
    const decrypted = (item: Value, key: Value) =>
      this.value(item, (typeof item === "string" && item.includes(BEGIN) && placeOf(value, key)) || place, placeOf);
    if (isDict(value)) for (const [key, item] of value) value.set(key, decrypted(item, key));
    else for (const [index, item] of value.entries()) value[index] = decrypted(item, index);
    return value;
  }

  text(text: string, place: Place): string {
    const plain = this.scalar(text, place);
    if (typeof plain === "string") return plain;
    throw new Failure(`${placeText(place)}: A decrypted value is not UTF-8 text. Put gpg last in the pipeline.`);
  }

  private scalar(text: string, place: Place): string | Uint8Array {
    const [head = "", ...messages] = text.split(BEGIN);
    if (messages.length === 0) return text;
    const parts = messages.flatMap((rest) => {
      const end = rest.indexOf(END);
      if (end < 0) throw new Failure(`${placeText(place)}: A PGP message is cut short: it has no END line.`);
      return [this.message(BEGIN + rest.slice(0, end) + END, place), Buffer.from(rest.slice(end + END.length))];
    });
    const whole = Buffer.concat([Buffer.from(head), ...parts]);
    return textIfValid(whole.subarray(0, whole.findLastIndex((byte) => byte !== 0x0a) + 1));
  }

  private message(written: string, place: Place): Uint8Array {
    // A message may be written on one line with \n in it, or be indented inside a block.
    const armoured = written.replaceAll("\\n", "\n").replace(/^[ \t]+/gm, "");
    try {
      const plain = this.known.get(armoured) ?? this.runGpg(armoured);
      this.known.set(armoured, plain);
      return plain;
    } catch (error) {
      const cause = messageOf(error);
      throw new Failure(
        `${placeText(place)}: Cannot decrypt a PGP message with the keys in ${this.keyFolder}. ${cause}`,
      );
    }
  }

  private runGpg(armoured: string): Uint8Array {
    if (!existsSync(this.keyFolder)) throw new Failure("That folder does not exist; set gpg_keydir.");
    const { retcode, stdout, stderr, timedOut } = runProgram(
      ["gpg", "--homedir", this.keyFolder, "--batch", "--no-tty", "--status-fd", "2", "--decrypt"],
      { stdin: armoured, timeoutMs: limits.gpgMsMax, outputBytesMax: limits.sourceBytesMax },
    );
    if (timedOut) throw new Failure(`gpg gave no answer within ${limits.gpgMsMax / 1000} s.`);
    if (stdout.length >= limits.sourceBytesMax) throw new Failure(`It holds over ${limits.sourceBytesMax} bytes.`);
    const report = Buffer.from(stderr).toString().split("\n");
    // gpg also fails over a signature by an unknown key, which does not make the text any less decrypted.
    const hasStatus = (word: string) => report.some((line) => line.startsWith(`[GNUPG:] ${word}`));
    if (retcode === 0 || (hasStatus("DECRYPTION_OKAY") && !hasStatus("BADSIG"))) return stdout;
    throw new Failure(report.findLast((line) => line.startsWith("gpg: ")) ?? `gpg ended with status ${retcode}.`);
  }
}
