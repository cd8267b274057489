// A Salt minion's requests for files, and for the settings of a state run.
import { decode, decodeDict } from "../../../value/codec.ts";
import { str } from "../../../value/repr.ts";
import { asDict, type Dict, dict, itemsOf, type Value } from "../../../value/value.ts";
import { field, neededText, textField } from "../fields.ts";
import type { RequestKind, SaltRequest } from "../request.ts";

const reading = (refusal: Value, answer: RequestKind["answer"]): RequestKind => ({
  from: "anyone",
  isRepeatable: true,
  refusal,
  answer,
});

async function listing({ load, ask }: SaltRequest, part: string): Promise<Value[]> {
  const argument = dict({ saltenv: neededText(load, "saltenv"), prefix: textField(load, "prefix") ?? "" });
  return [...(itemsOf(decodeDict(await ask("files.list", argument)).get(part)) ?? [])];
}

async function found({ load, ask }: SaltRequest) {
  const [saltenv, path] = [neededText(load, "saltenv"), neededText(load, "path")];
  const [entry] = itemsOf(decode(await ask("files.find", dict({ saltenv, paths: [path] })))) ?? [];
  const [hash, size = 0, mode = 0] = itemsOf(entry) ?? [];
  return hash === undefined ? undefined : { saltenv, path, hash, size, mode };
}

const REGULAR_FILE = 0o100000;
const NOT_FOUND = dict({ path: "", rel: "" });
const NO_DATA = dict({ data: "", dest: "" });

export const _file_envs = reading([], async ({ ask }) => decode(await ask("files.environments")));
export const _file_list = reading([], (request) => listing(request, "files"));
export const _dir_list = reading([], (request) => listing(request, "folders"));

export const _symlink_list = reading(
  dict(),
  async (request) => new Map((await listing(request, "links")).map((pair) => itemsOf(pair) as [Value, Value])),
);

export const _file_hash = reading("", async (request) => {
  const file = await found(request);
  return file ? dict({ hsum: file.hash, hash_type: "sha256" }) : "";
});

export const _file_find = reading(NOT_FOUND, async (request) => {
  const file = await found(request);
  if (!file) return NOT_FOUND;
  return dict({
    path: file.path,
    rel: file.path,
    stat: [REGULAR_FILE | Number(file.mode), 0, 0, 1, 0, 0, file.size, 0, 0, 0],
  });
});

export const _serve_file = reading(NO_DATA, async (request) => {
  const file = await found(request);
  if (!file) return NO_DATA;
  const argument = dict({ saltenv: file.saltenv, files: [[file.path, file.hash]], offset: field(request.load, "loc") });
  const [data] = itemsOf(decode(await request.ask("files.read", argument))) ?? [];
  return dict({ data, dest: file.path });
});

export const _master_opts = reading(dict(), async ({ ask }) => {
  const environments = itemsOf(decode(await ask("files.environments"))) ?? [];
  const roots: Dict = new Map(environments.map((name) => [str(name), []]));
  const dictated = asDict(decodeDict(await ask("config.state")).get("options"));
  return new Map([...dict({ file_roots: roots, state_events: false, state_aggregate: false }), ...dictated]);
});

export const _master_tops = reading(dict(), async () => dict());
