// Reads the configuration of a Salt master or minion, as Salt does.
import { join } from "node:path";
import { type Attempt, readOptionFiles } from "../../config/load.ts";
import { entryBehind } from "../../host/entry.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";

export const SALT_CONFIG_DIR = "/etc/salt";

export class SaltConfig {
  /** Only what the files give. */
  readonly options: Dict;
  private readonly places = new Map<string, string>();

  constructor(
    readonly folder: string,
    readonly role: "master" | "minion",
    attempt?: Attempt,
  ) {
    if (entryBehind(folder)?.kind !== "directory")
      throw new Failure(`There is no folder ${folder}. Give --from the folder that holds Salt's '${role}'.`);
    const layers = readOptionFiles(join(folder, role), (key, _, place) => this.places.set(key, place), [], attempt);
    this.options = new Map(layers.flatMap((layer) => [...layer]));
  }

  /** The file and line that last gave the key. */
  placeOf(key: string): string {
    return this.places.get(key) ?? join(this.folder, this.role);
  }

  get pkiDir(): string {
    return this.underRoot(this.text("pki_dir") ?? `/etc/salt/pki/${this.role}`);
  }

  get cacheDir(): string {
    return this.underRoot(this.text("cachedir") ?? `/var/cache/salt/${this.role}`);
  }

  text(key: string): string | undefined {
    const value = this.options.get(key);
    return typeof value === "string" && value !== "" ? value : undefined;
  }

  underRoot(path: string): string {
    const root = join(this.text("root_dir") ?? "/", "/");
    return join(path, "/").startsWith(root) ? path : join(root, path);
  }
}
