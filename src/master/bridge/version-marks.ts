// The Salt keys that have been proved on version 3, and so may never be used on version 2: an empty file for each.
import { readdirSync, rmSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ensurePrivateFolder } from "../../host/private-files.ts";
import { messageOf } from "../../value/failure.ts";
import type { Core } from "../core.ts";

export class VersionMarks {
  private readonly folder: string;
  /** The file's name, by id. */
  private readonly marks = new Map<string, string>();
  private lastChange: Promise<void> = Promise.resolve();

  constructor(private readonly core: Core) {
    this.folder = join(core.config.data_dir, "salt-version-3");
    ensurePrivateFolder(this.folder);
    const unclaimed = new Set(readdirSync(this.folder));
    for (const id of core.keys.accepted()) {
      const name = this.nameOf(id);
      if (unclaimed.delete(name)) this.marks.set(id, name);
    }
    // Their keys were deleted while no bridge ran.
    for (const name of unclaimed) rmSync(join(this.folder, name), { force: true });
  }

  has(id: string): boolean {
    return this.marks.has(id);
  }

  add(id: string): void {
    if (this.marks.has(id)) return;
    const name = this.nameOf(id);
    this.marks.set(id, name);
    this.change(id, () => writeFile(join(this.folder, name), "", { mode: 0o600 }));
  }

  delete(id: string): void {
    const name = this.marks.get(id);
    this.marks.delete(id);
    if (name) this.change(id, () => rm(join(this.folder, name), { force: true }));
  }

  written(): Promise<void> {
    return this.lastChange;
  }

  private nameOf(id: string): string {
    return new Bun.CryptoHasher("sha256").update(`${id} ${this.core.keys.saltKeyOf(id)}`).digest("hex");
  }

  private change(minion: string, write: () => Promise<void>): void {
    this.lastChange = this.lastChange
      .then(write)
      .catch((error) => this.core.log.error(`Cannot record a protocol version: ${messageOf(error)}`, { minion }));
  }
}
