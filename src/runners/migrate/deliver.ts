// Gets the right program onto a Salt minion, with functions that every such minion has.
import { hashDescriptor } from "../../files/hash.ts";
import { reading } from "../../host/entry.ts";
import { executableFault } from "../../host/executable.ts";
import { findSource } from "../../modules/file/source.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { asDict } from "../../value/value.ts";
import type { RunnerContext } from "../declare.ts";
import { hostContext } from "../host-context.ts";
import type { MovingHost } from "./host.ts";

const ARCHITECTURES = new Map([
  ["x86_64", "x64"],
  ["aarch64", "arm64"],
]);

export interface Program {
  readonly url: string;
  readonly saltenv: string;
  readonly sha256: string;
}

/** Finds the served program for an architecture, and checks it against its stated hash once. */
export function programFinder(runner: RunnerContext, source: string, hash: string | undefined, saltenv: string) {
  if (!source.startsWith("salt://")) throw new Failure("'source' must be on the file server, as in salt://saltbox.");
  const context = hostContext(runner);
  const programs = new Map<string, Program>();
  const find = (url: string, hash?: string) => findSource(context, [{ url }], { saltenv, hash, checksServed: true });
  const within = (name: string) => `${source.replace(/\/$/, "")}/${name}`;
  return (architecture: string): Program =>
    programs.getOrInsertComputed(architecture, () => {
      const name = `saltbox-linux-${architecture}`;
      const found = find(within(name)) ? find(within(name), hash ?? within("SHA256SUMS")) : find(source, hash);
      if (!found) throw new Failure(`${source} is neither a file nor a folder that holds ${name}, in '${saltenv}'.`);
      const fault = executableFault(found.fetch(), architecture);
      if (fault) throw new Failure(`${found.url} ${fault}.`);
      return { url: found.url, saltenv, sha256: reading(found.fetch(), (fd) => hashDescriptor(fd)) };
    });
}

export async function architectureOf(host: MovingHost): Promise<string> {
  const [grains, proxyType] = await Promise.all([
    host.call("salt", "grains.item", ["kernel", "cpuarch"]).then(asDict),
    host.call("salt", "config.get", ["proxy:proxytype"]),
  ]);
  const [kernel, processor] = [str(grains.get("kernel") ?? null), str(grains.get("cpuarch") ?? null)];
  if (proxyType || kernel === "proxy") throw new Failure("It is a proxy minion, and saltbox has none.");
  if (kernel !== "Linux")
    throw new Failure(`saltbox runs only on Linux, and this host runs ${kernel === "Darwin" ? "macOS" : kernel}.`);
  const architecture = ARCHITECTURES.get(processor);
  if (!architecture) throw new Failure(`saltbox runs on x86_64 and aarch64, and this host has ${processor}.`);
  return architecture;
}

/** Resolves to its path in Salt's cache. */
export async function deliver(host: MovingHost, { url, saltenv, sha256 }: Program): Promise<string> {
  const path = await host.call("salt", "cp.cache_file", [url], { saltenv });
  if (typeof path !== "string" || path === "") throw new Failure(`The minion could not fetch ${url}.`);
  if ((await host.call("salt", "file.get_hash", [path], { form: "sha256" })) !== sha256)
    throw new Failure(`The minion's copy of ${url} has another hash than the master's.`);
  await host.call("salt", "file.set_mode", [path, "0700"]);
  return path;
}
