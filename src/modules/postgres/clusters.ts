// The PostgreSQL servers of one host, as Debian's postgresql-common keeps them.
import { resolve } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import { defineState, refuse } from "../../declare/state.ts";
import { operand, query, runTool } from "../../host/query.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { alreadyPresent, creation, removal } from "../sql/shared.ts";

const clusterArgs = {
  version: arg.string("PostgreSQL's major version, such as 15."),
  name: arg.string("The cluster.").default("main"),
};
const creationArgs = {
  ...clusterArgs,
  port: arg.integer("Its port. By default, the next free one.", 1, 65535).optional(),
  locale: arg.string("Its default locale.").optional(),
  encoding: arg.string("Its default encoding.").optional(),
  datadir: arg.absolutePath("The folder for its data.").optional(),
  allow_group_access: arg.boolean("Let the owner's group read the data.").default(false),
  data_checksums: arg.boolean("Keep checksums of data pages.").default(false),
  wal_segsize: arg.integer("The size of a WAL segment, in megabytes.", 1).optional(),
};
type Cluster = ArgValues<typeof clusterArgs>;

const keyOf = ({ version, name }: Cluster) => `${version}/${name}`;
const operandsOf = ({ version, name }: Cluster) => [operand("a version", version), operand("a cluster's name", name)];

function readClusters() {
  const { retcode, stdout, stderr } = query(["pg_lsclusters", "--no-header"]);
  if (retcode !== 0) throw new Failure(`pg_lsclusters exited with ${retcode}: ${stderr}`);
  return new Map(
    Array.from(
      stdout.matchAll(/^(\S+) +(\S+) +(\d+) +(\S+) +(\S+) +(.+?) +(\S+)$/gm),
      ([, version = "", name = "", port, status, user, datadir, log]) =>
        [keyOf({ version, name }), { port: Number(port), status, user, datadir, log }] as const,
    ),
  );
}

function createCommand(wanted: ArgValues<typeof creationArgs>): string[] {
  const { port, locale, encoding, datadir, allow_group_access, data_checksums, wal_segsize } = wanted;
  const options = (values: object) =>
    Object.entries(values).flatMap(([key, value]) =>
      value ? [value === true ? `--${key}` : `--${key}=${value}`] : [],
    );
  const forInitdb = {
    "allow-group-access": allow_group_access,
    "data-checksums": data_checksums,
    "wal-segsize": wal_segsize,
  };
  return [
    "pg_createcluster",
    ...options({ port, locale, encoding, datadir }),
    ...operandsOf(wanted),
    "--",
    ...options(forInitdb),
  ];
}

const dropCommand = (cluster: Cluster, stops: boolean) => [
  "pg_dropcluster",
  ...(stops ? ["--stop"] : []),
  ...operandsOf(cluster),
];

export const clusterFunctions = {
  cluster_list: defineFunction({
    doc: "Return each cluster as VERSION/NAME.",
    args: { verbose: arg.boolean("Map each to its port, status, owner, data folder and log.").default(false) },
    run({ verbose }) {
      const clusters = readClusters();
      return verbose ? new Map(Array.from(clusters, ([key, cluster]) => [key, dict(cluster)])) : [...clusters.keys()];
    },
  }),
  cluster_exists: defineFunction({
    doc: "Tell whether a cluster exists.",
    example: "15 main",
    args: clusterArgs,
    run: (args) => readClusters().has(keyOf(args)),
  }),
  cluster_create: defineFunction({
    doc: "Create a cluster, without starting it.",
    example: "15 reports port=5433",
    args: creationArgs,
    run: (args) => dict({ ...runTool(createCommand(args)) }),
  }),
  cluster_remove: defineFunction({
    doc: "Remove a cluster with all its data.",
    example: "15 reports stop=True",
    args: { ...clusterArgs, stop: arg.boolean("Stop it first.").default(false) },
    run: (args) =>
      dict({ ...runTool(dropCommand(args, args.stop)), changes: `Successfully removed cluster ${keyOf(args)}` }),
  }),
};

const present = defineState({
  doc: "Keep a PostgreSQL cluster on a Debian system. It fails if the cluster has another port or data folder.",
  args: creationArgs,
  observe: (args) => readClusters().get(keyOf(args)),
  plan(args, found) {
    const subject = `The cluster ${keyOf(args)}`;
    if (!found) return creation(subject, keyOf(args), { op: "tool", argv: createCommand(args) });
    const { port, datadir = "" } = found;
    if ((args.port ?? port) === port && resolve(args.datadir ?? datadir) === resolve(datadir))
      return alreadyPresent(subject);
    return refuse(`${subject} has port ${port} and its data in ${datadir}. This state changes neither.`);
  },
});

const absent = defineState({
  doc: "Keep a PostgreSQL cluster off a Debian system. It is stopped, and its data is deleted.",
  args: clusterArgs,
  observe: (args) => readClusters().has(keyOf(args)),
  plan: (args, exists) =>
    removal(
      `The cluster ${keyOf(args)}`,
      args.name,
      exists ? { op: "tool", argv: dropCommand(args, true) } : undefined,
    ),
});

export const clusterStates = { present, absent };
