// The binary, and what goes with it: completions, the man page and links under Salt's names.
import { basename, dirname, join } from "node:path";
import { VERSION } from "../../config/version.ts";
import { hashDescriptor } from "../../files/hash.ts";
import { canonicalPath, entryAt, entryBehind, reading } from "../../host/entry.ts";
import { isExecutable, USUAL_FOLDERS } from "../../host/program-path.ts";
import { selfCommand } from "../../host/self.ts";
import { isWritable, unlessRefused } from "../../host/system-file.ts";
import { Failure } from "../../value/failure.ts";
import { BINARY_NAME, type Layout } from "./layout.ts";
import { joinPlans, linkAt, type Plan, type Step, writeUnlessSame } from "./plan.ts";
import { outputIfAny, outputOf } from "./programs.ts";

function ownBinary(): string {
  const { path, argv } = selfCommand();
  if (argv.length > 1) throw new Failure("Only the built binary can install itself. Run scripts/build.");
  return path;
}

const hashOf = (path: string) => reading(path, (fd) => hashDescriptor(fd));

export function planBinary({ binary }: Layout, force: boolean): Partial<Plan> {
  const own = ownBinary();
  const present = entryAt(binary);
  if (isExecutable(binary) && entryBehind(binary)?.size === entryBehind(own)?.size && hashOf(binary) === hashOf(own))
    return {};
  if (present?.kind === "directory") throw new Failure(`${binary} is a folder. Name another place with --bin-dir.`);
  if (present?.kind === "link" && !force)
    throw new Failure(`${binary} is a link to ${linkAt(binary)}. Add --force to replace it, or use --bin-dir.`);
  const [, version] = /^saltbox (\d+\.\d+\.\d+\S*)/.exec((present && outputIfAny([binary, "--version"])) ?? "") ?? [];
  // The copy that was first brought to a host is often still there after the fleet has been upgraded.
  if (version && Bun.semver.order(version, VERSION) > 0 && !force)
    throw new Failure(`${binary} is version ${version}, newer than this ${VERSION}. Run that one, or add --force.`);
  const says = present ? `Replace ${binary} with this binary (${VERSION})` : `Copy this binary to ${binary}`;
  return { steps: [{ op: "write", path: binary, content: { copyOf: own }, mode: 0o755, isProgram: true, says }] };
}

/** Each goes under the first of its folders that exists. */
const AIDS = [
  {
    what: "bash's completions",
    words: ["completion", "bash"],
    folders: ["usr/local/share/bash-completion", "usr/share/bash-completion"],
    name: "completions/saltbox",
  },
  {
    what: "zsh's completions",
    words: ["completion", "zsh"],
    folders: ["usr/local/share/zsh/site-functions", "usr/share/zsh/vendor-completions", "usr/share/zsh/site-functions"],
    name: "_saltbox",
  },
  {
    what: "fish's completions",
    words: ["completion", "fish"],
    folders: ["usr/local/share/fish", "usr/share/fish"],
    name: "vendor_completions.d/saltbox.fish",
  },
  { what: "the man page", words: ["man"], folders: ["usr/local/share/man"], name: "man1/saltbox.1" },
];

export const aidPlaces = ({ root }: Layout): { what: string; path: string }[] =>
  AIDS.flatMap(({ what, folders, name }) => folders.map((folder) => ({ what, path: join(root, folder, name) })));

/** A read-only /usr goes without. */
export const planAids = ({ root }: Layout): Partial<Plan> => ({
  steps: AIDS.flatMap(({ what, words, folders, name }) => {
    const folder = folders.map((relative) => join(root, relative)).find(isWritable);
    if (!folder) return [];
    const path = join(folder, name);
    return writeUnlessSame(path, outputOf([ownBinary(), ...words]), `Write ${what} ${path}`);
  }),
});

export function namePaths({ binary, namesDir }: Layout, names: readonly string[]): string[] {
  const folders = new Set([dirname(binary), namesDir ?? dirname(binary)]);
  return [...folders].flatMap((folder) => names.map((name) => join(folder, name)));
}

/** What the link at one of those paths leads to. */
export const nameTarget = ({ binary }: Layout, path: string): string =>
  dirname(path) === dirname(binary) ? BINARY_NAME : binary;

/** Another program of that name is never replaced, and is shadowed only with `force`. */
export function planSaltNames(layout: Layout, names: readonly string[], force: boolean): Plan {
  const searched = [
    ...(process.env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/")),
    ...USUAL_FOLDERS,
  ];
  const isOurs = (path: string) => canonicalPath(path) === canonicalPath(layout.binary);
  const planName = (path: string): Partial<Plan> => {
    const [name, target] = [basename(path), nameTarget(layout, path)];
    if (entryAt(path) && isOurs(path)) return {};
    if (entryAt(path)) throw new Failure(`${path} is another program. Move it away, or leave out --salt-names.`);
    const rival = searched
      .map((folder) => layout.under(join(folder, name)))
      .find((other) => unlessRefused(() => isExecutable(other) && !isOurs(other)));
    if (rival && !force)
      throw new Failure(`This host has ${rival}, which ${path} could shadow. Add --force to make the link anyway.`);
    const link: Step = { op: "link", path, target, says: `Link ${path} to ${target}` };
    return { steps: [link], notes: rival ? [`${path} shadows ${rival} wherever it comes first in PATH.`] : [] };
  };
  return joinPlans(...namePaths(layout, names).map(planName));
}
