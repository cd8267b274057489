// A Salt minion's requests for files, and for the settings of a state run.

import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { emptyFolders } from "../../../files/source.ts";
import { decode, decodeDict } from "../../../value/codec.ts";
import { str } from "../../../value/repr.ts";
import { asDict, type Dict, dict, itemsOf } from "../../../value/value.ts";
import { field, neededText, Refused, textField } from "../fields.ts";
import { BAD_LOAD, type RequestKind, type SaltRequest } from "../request.ts";

/** A failure must fail the job. Taken for an empty folder or a file's end, it would make a state delete or truncate. */
const reading = (answer: RequestKind["answer"]): RequestKind => ({
  from: "anyone",
  repeat: "harmless",
  isOnlyAsking: true,
  refusal: BAD_LOAD,
  answer,
});

async function listing({ load, ask }: SaltRequest) {
  const prefix = (textField(load, "prefix") ?? "").split("/").filter(Boolean).join("/");
  const parts = decodeDict(await ask("files.list", dict({ saltenv: neededText(load, "saltenv"), prefix })));
  return {
    files: parts.get("files") as string[],
    folders: parts.get("folders") as string[],
    links: parts.get("links") as [string, string][],
  };
}

/** A path may end in a query, as in `?saltenv=dev`. A bar in front says that all of it is the name. */
function named(load: Uint8Array): { path: string; saltenv: string } {
  const [saltenv, given] = [neededText(load, "saltenv"), neededText(load, "path")];
  if (given.startsWith("|")) return { saltenv, path: given.slice(1) };
  const [path = "", query = ""] = given.split(/\?(?=\w+=)/);
  return { saltenv: /(?:^|&)saltenv=([^&]*)/.exec(query)?.[1] ?? saltenv, path };
}

async function found({ load, ask }: SaltRequest) {
  const { saltenv, path } = named(load);
  const [entry] = itemsOf(decode(await ask("files.find", dict({ saltenv, paths: [path] })))) ?? [];
  const [hash, size = 0, mode = 0] = itemsOf(entry) ?? [];
  return hash === undefined ? undefined : { saltenv, path, hash, size, mode };
}

const gzipAside = promisify(gzip);

const REGULAR_FILE = 0o100000;
const NOT_FOUND = dict({ path: "", rel: "" });
const NO_DATA = dict({ data: "", dest: "" });

export const _file_envs = reading(async ({ ask }) => decode(await ask("files.environments")));
export const _file_list = reading(async (request) => (await listing(request)).files);
export const _dir_list = reading(async (request) => (await listing(request)).folders);
export const _symlink_list = reading(async (request) => new Map((await listing(request)).links));

export const _file_list_emptydirs = reading(async (request) => emptyFolders(await listing(request)));

export const _file_hash = reading(async (request) => {
  const file = await found(request);
  return file ? dict({ hsum: file.hash, hash_type: "sha256" }) : "";
});

export const _file_find = reading(async (request) => {
  const file = await found(request);
  if (!file) return NOT_FOUND;
  return dict({
    path: file.path,
    rel: file.path,
    stat: [REGULAR_FILE | Number(file.mode), 0, 0, 1, 0, 0, file.size, 0, 0, 0],
  });
});

export const _serve_file = reading(async (request) => {
  const file = await found(request);
  if (!file) return NO_DATA;
  const argument = dict({ saltenv: file.saltenv, files: [[file.path, file.hash]], offset: field(request.load, "loc") });
  const [data] = itemsOf(decode(await request.ask("files.read", argument))) ?? [];
  const level = field(request.load, "gzip");
  if (!level || !(data instanceof Uint8Array) || data.length === 0) return dict({ data, dest: file.path });
  if (typeof level !== "number" || level < 1 || level > 9) throw new Refused("its gzip level is not from 1 to 9");
  return dict({ data: await gzipAside(data, { level }), dest: file.path, gzip: level });
});

export const _master_opts = reading(async ({ ask }) => {
  const environments = itemsOf(decode(await ask("files.environments"))) ?? [];
  const roots: Dict = new Map(environments.map((name) => [str(name), []]));
  const dictated = asDict(decodeDict(await ask("config.state")).get("options"));
  return new Map([...dict({ file_roots: roots, state_events: false, state_aggregate: false }), ...dictated]);
});

/** The master has no `master_tops`, so the top files alone say what a highstate holds. */
export const _master_tops: RequestKind = { ...reading(async () => dict()), from: "proves", refusal: dict() };
