// Requirements files, on this host or on the file server, with the files that they include.
import { chownSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Context } from "../../declare/context.ts";
import { findAccount } from "../../host/accounts.ts";
import { entryBehind } from "../../host/entry.ts";
import { readText } from "../../host/text-file.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { type Address, parseAddress } from "../cp/address.ts";
import { readablePath } from "../cp/copy.ts";
import { type Requirement, readRequirement } from "./requirement.ts";

interface Place {
  readonly cwd?: string | undefined;
  readonly user?: string | undefined;
  readonly saltenv?: string | undefined;
}

const INCLUSION = /^(?:-[rc]|--requirement|--constraint)[\s=]*(\S+)$/;
/** These say where packages come from, not which are wanted. */
const SOURCE_OPTION = /^(-[if]|--(no-index|(extra-)?index-url|find-links|trusted-host|(no|only|prefer)-binary|pre$))/;

const linesOf = (text: string): string[] =>
  text
    .replace(/\\\r?\n/g, " ")
    .split("\n")
    .map((line) => line.replace(/(^|\s)#.*|\s--hash[= ]\S+/gs, "").trim())
    .filter(Boolean);

const addressOf = (source: string, { cwd = "/", saltenv }: Place, context: Context): Address =>
  parseAddress({ path: source.includes("://") ? source : resolve(cwd, source), saltenv }, context);

/** The text of a file and of those that it includes by a relative path, by path. */
function readTree(address: Address, context: Context, texts = new Map<string, string>()): Map<string, string> {
  const { kind, path } = address;
  if (texts.has(path)) return texts;
  if (kind === "local" && !entryBehind(path)) throw new Missing(`The requirements file ${path} does not exist.`);
  const copy = readablePath(address, context);
  if (!copy) throw new Failure(`The requirements file salt://${path} is not in the environment '${address.saltenv}'.`);
  const text = readText(copy, path);
  texts.set(path, text);
  for (const line of linesOf(text)) {
    const included = relativeInclusion(line);
    if (included) readTree({ ...address, path: join(dirname(path), included) }, context, texts);
  }
  return texts;
}

function relativeInclusion(line: string): string | undefined {
  const path = INCLUSION.exec(line)?.[1];
  return path === undefined || /^\/|:\/\/|\$/.test(path) ? undefined : path;
}

/** What the files ask for, or undefined if they hold something that only pip can judge. */
export function listedIn(sources: readonly string[], place: Place, context: Context): Requirement[] | undefined {
  const addresses = sources.map((source) => addressOf(source, place, context));
  if (addresses.some(({ kind }) => kind === "web")) return undefined;
  const listed = addresses
    .flatMap((address) => [...readTree(address, context).values()].flatMap(linesOf))
    .filter((line) => !(/^--?r/.test(line) && relativeInclusion(line)) && !SOURCE_OPTION.test(line))
    .map((line) => (line.startsWith("-") ? undefined : readRequirement(line)));
  const plain = listed.filter((entry) => entry !== undefined).filter(({ isDirect }) => !isDirect);
  return plain.length === listed.length ? plain : undefined;
}

/** Hands `use` pip's options for the files. Served ones are copied to a folder that only the user can enter. */
export function withRequirementFiles<T>(
  sources: readonly string[],
  place: Place,
  context: Context,
  use: (options: string[]) => T,
): T {
  if (sources.length === 0) return use([]);
  const folder = mkdtempSync(join(tmpdir(), "saltbox-pip-"));
  try {
    const paths = sources.map((source) => {
      const address = addressOf(source, place, context);
      if (address.kind !== "served") return address.path;
      for (const [path, text] of readTree(address, context)) writeCopy(join(folder, resolve("/", path)), text);
      return join(folder, resolve("/", address.path));
    });
    const account = place.user === undefined ? undefined : findAccount(place.user);
    if (account) chownSync(folder, account.uid, account.gid);
    return use(paths.map((path) => `--requirement=${path}`));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Readable whatever the umask, since the outermost folder does the guarding. */
function writeCopy(path: string, text: string): void {
  const umask = process.umask(0o022);
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  } finally {
    process.umask(umask);
  }
}
