// What a minion may ask of the master: files, its pillar and the settings of a state run. They run in workers.
import { limits } from "../../config/limits.ts";
import type { MasterConfig } from "../../config/master.ts";
import { minionConfig } from "../../config/minion.ts";
import { bind } from "../../declare/bind.ts";
import { type PillarRequest, silentJob } from "../../declare/context.ts";
import { openFileRoots } from "../../files/configured.ts";
import { HashCache, isHash } from "../../files/hash.ts";
import type { RootsSource } from "../../files/roots.ts";
import { argumentsOf } from "../../formats/published-call.ts";
import { Logger } from "../../host/log.ts";
import { withTimeLimit } from "../../host/time-limit.ts";
import { createContext } from "../../modules/context.ts";
import { registryWithExtensions } from "../../modules/extensions/registry.ts";
import { localSite } from "../../modules/local-site.ts";
import { compilePillar } from "../../pillar/compile.ts";
import { PillarFailure } from "../../pillar/problems.ts";
import { type ArgTable, type ArgValues, arg } from "../../value/arg.ts";
import { explain, Failure } from "../../value/failure.ts";
import { type Dict, deepCopy, dict, itemsOf, type Value } from "../../value/value.ts";
import { BlockingMaster } from "../../wire/blocking-master.ts";

/** The sender, as the link and the store know it. Nothing here comes from the request. */
export interface Requestor {
  readonly id: string;
  readonly labels: Dict;
}

export type Service = (request: Dict, minion: Requestor) => Value;

/** The settings that the master dictates to a state run. Every minion can read them. */
export const STATE_OPTIONS = [
  "renderer",
  "failhard",
  "state_top",
  "state_top_saltenv",
  "top_file_merging_strategy",
  "env_order",
  "default_top",
  "nodegroups",
  "state_auto_order",
  "jinja_env",
  "jinja_sls_env",
  "jinja_lstrip_blocks",
  "jinja_trim_blocks",
];

const toPath = (value: Value | undefined) =>
  typeof value === "string" && value.length <= limits.pathLengthMax ? value : undefined;

const path = (doc: string) => arg.custom(doc, `text of at most ${limits.pathLengthMax} characters`, toPath);

const batch = <T>(doc: string, members: string, convert: (item: Value) => T | undefined) =>
  arg.custom(doc, `a list of at most ${limits.filePathsMax} ${members}`, (value) => {
    const items = itemsOf(value);
    const converted = items && items.length <= limits.filePathsMax ? items.map(convert) : undefined;
    return converted?.every((item) => item !== undefined) ? converted : undefined;
  });

function toFile(value: Value): { path: string; hash: string } | undefined {
  const [given, hash] = itemsOf(value) ?? [];
  const path = toPath(given);
  return path !== undefined && isHash(hash) ? { path, hash } : undefined;
}

const saltenv = path("The file environment.");
const findArgs = { saltenv, paths: batch("The files to look for.", "paths", toPath) };
const listArgs = { saltenv, prefix: path("What the paths start with.").default("") };
const readArgs = {
  saltenv,
  files: batch("The files to read, as they were found.", "pairs of path and hash", toFile),
  offset: arg.integer("Where to start in each.", 0).default(0),
};
const pillarArgs = {
  grains: arg.dict("The minion's grains.").default(new Map()),
  saltenv: saltenv.optional(),
  pillarenv: path("The pillar environment.").optional(),
  override: arg.dict("Data to merge over the result.").optional(),
};
const callArgs = {
  fun: arg.string("The function, or several with commas between."),
  given: arg.value("Its arguments, as a Salt minion publishes them.").default(null),
  noParse: arg.strings("The keywords that stay text.").default([]),
};

const service =
  <Table extends ArgTable>(table: Table, answer: (args: ArgValues<Table>, minion: Requestor) => Value): Service =>
  (request, minion) =>
    answer(bind(table, [], request), minion);

export function createServices(
  config: MasterConfig,
  log = new Logger(config.log_level ?? "warning", config.log_format),
): ReadonlyMap<string, Service> {
  const hashes = new HashCache();
  const operator = new BlockingMaster(config.sock_dir);
  const linkLog = { warning: once((message: string) => log.warning(message)) };
  const openFiles = () => openFileRoots(config, linkLog, hashes);
  const onGrainMatch = once(() =>
    log.warning(
      "A pillar top file matches on grains, which any minion can forge. Match secrets on ids or labels (T@).",
    ),
  );

  const fileService = <Table extends ArgTable>(
    table: Table,
    answer: (args: ArgValues<Table>, files: RootsSource) => Value,
  ) =>
    service(table, (args) => {
      using files = openFiles();
      return answer(args, files);
    });

  function pillarOf(minion: Requestor, claimed: Dict, request: PillarRequest): Dict {
    using files = openFiles();
    const own = minionConfig(deepCopy(config.options).set("id", minion.id));
    const context = createContext({
      config: own,
      registry: registryWithExtensions(own),
      grains: new Map(claimed).set("id", minion.id),
      // No `master`: a pillar is not the minion, and may send nothing in its name.
      site: { ...localSite(own), openFiles: () => files, operator },
      job: silentJob(""),
      log,
    });
    try {
      return withTimeLimit("The pillar", limits.pillarMsMax, () =>
        compilePillar(context, request, minion.labels, onGrainMatch),
      );
    } catch (error) {
      log.error(explain(error), { minion: minion.id });
      if (!config.pillar_safe_render_error) throw new Failure(explain(error));
      const summary = error instanceof PillarFailure ? error.summary : "The pillar could not be compiled.";
      throw new Failure(`${summary}\nThe master's log has the details.`);
    }
  }

  return new Map<string, Service>([
    ["files.environments", fileService({}, (_, files) => [...files.environments()])],
    ["files.find", fileService(findArgs, findFiles)],
    ["files.list", fileService(listArgs, listFiles)],
    ["files.read", fileService(readArgs, readFiles)],
    ["pillar.compile", service(pillarArgs, ({ grains, ...request }, minion) => pillarOf(minion, grains, request))],
    ["arguments.type", service(callArgs, ({ fun, given, noParse }) => argumentsOf(fun, given, noParse))],
    ["config.state", service({}, (_, { labels }) => dict({ options: stateOptions(config), labels }))],
  ]);
}

const findFiles = ({ saltenv, paths }: ArgValues<typeof findArgs>, files: RootsSource): Value =>
  files.find(saltenv, paths).map((entry) => (entry ? [entry.hash, entry.size, entry.mode] : null));

function listFiles({ saltenv, prefix }: ArgValues<typeof listArgs>, source: RootsSource): Value {
  const { files, folders, links } = source.list(saltenv, prefix);
  return dict({ files: [...files], folders: [...folders], links: links.map((link) => [...link]) });
}

/** One piece for each file. Together they hold at most one batch, so the last may be cut short or empty. */
function readFiles({ saltenv, files, offset }: ArgValues<typeof readArgs>, source: RootsSource): Value {
  let room = limits.fileBatchBytes;
  return files.map((file) => {
    const piece = source.readPiece(saltenv, file, offset, room);
    room -= piece.length;
    return piece;
  });
}

function stateOptions({ options, state_events }: MasterConfig): Dict {
  const dictated = dict(Object.fromEntries(STATE_OPTIONS.map((name) => [name, options.get(name)])));
  // Either side can turn state events on.
  return state_events ? dictated.set("state_events", true) : dictated;
}

/** For warnings that a minion can set off at will. */
function once<Args extends unknown[]>(action: (...args: Args) => void): (...args: Args) => void {
  let isDone = false;
  return (...args) => {
    if (!isDone) action(...args);
    isDone = true;
  };
}
