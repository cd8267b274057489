// Where an install puts things, and its record of that, by which a later run or an uninstall finds them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_CONFIG_DIR } from "../../config/load.ts";
import { canonicalPath, entryAt } from "../../host/entry.ts";
import { Failure } from "../../value/failure.ts";

export const ROLES = ["master", "minion"] as const;
export type Role = (typeof ROLES)[number];

export const DEFAULT_BIN_DIR = "/usr/local/bin";
export const BINARY_NAME = "saltbox";
const RECORD_FORMAT = 1;

export interface Places {
  readonly rootDir?: string | undefined;
  readonly binDir?: string | undefined;
  readonly configDir?: string | undefined;
  readonly saltNamesDir?: string | undefined;
}

interface InstallRecord {
  readonly binary: string;
  readonly configDir: string;
  readonly namesDir?: string | undefined;
}

export class Layout {
  /** Under any root but `/`, nothing outside it is changed, and systemd is never called. */
  readonly root: string;
  readonly binary: string;
  readonly configDir: string;
  /** A folder that has Salt's names too, besides the binary's own. */
  readonly namesDir: string | undefined;
  /** What an earlier install of this role chose. */
  readonly recorded: InstallRecord | undefined;

  constructor(
    readonly role: Role,
    { rootDir = "/", binDir, configDir, saltNamesDir }: Places,
  ) {
    this.root = canonicalPath(rootDir) === "/" ? "/" : rootDir;
    this.recorded = readRecord(this.recordPath);
    const binary = join(this.under(binDir ?? DEFAULT_BIN_DIR), BINARY_NAME);
    this.binary = binDir ? binary : (this.recorded?.binary ?? binary);
    this.configDir = this.under(configDir ?? this.recorded?.configDir ?? DEFAULT_CONFIG_DIR);
    this.namesDir = saltNamesDir ? this.under(saltNamesDir) : this.recorded?.namesDir;
  }

  under(path: string): string {
    return path === this.root || path.startsWith(join(this.root, "/")) ? path : join(this.root, path);
  }

  /** The other role on this host, if that is installed or has a unit that was written by hand. */
  get neighbour(): Layout | undefined {
    const other = new Layout(this.role === "master" ? "minion" : "master", { rootDir: this.root });
    return other.recorded || entryAt(other.unitFile) ? other : undefined;
  }

  get configFile(): string {
    return join(this.configDir, this.role);
  }

  get unitName(): string {
    return `saltbox-${this.role}.service`;
  }

  get unitFile(): string {
    return join(this.root, "etc/systemd/system", this.unitName);
  }

  /** What `systemctl enable` would make. */
  get bootLink(): string {
    return join(this.root, "etc/systemd/system/multi-user.target.wants", this.unitName);
  }

  get recordPath(): string {
    return join(this.root, `var/lib/saltbox/installed-${this.role}.json`);
  }

  get recordText(): string {
    const { binary, configDir, namesDir } = this;
    return `${JSON.stringify({ format: RECORD_FORMAT, binary, configDir, namesDir })}\n`;
  }

  /** Present while the service runs on files that have since been replaced. A reboot clears both. */
  get restartMark(): string {
    return join(this.root, `run/saltbox-${this.role}.restart`);
  }

  /** What a command needs in order to find this daemon. */
  get configWords(): string[] {
    return this.configDir === DEFAULT_CONFIG_DIR ? [] : ["-c", this.configDir];
  }

  get daemonWords(): string[] {
    return [this.binary, this.role, ...this.configWords];
  }
}

function readRecord(path: string): InstallRecord | undefined {
  if (!entryAt(path)) return undefined;
  const text = readFileSync(path, "utf8");
  let content: Record<string, unknown> = {};
  try {
    content = Object(JSON.parse(text));
  } catch {
    // Reported below.
  }
  const { format, binary, configDir, namesDir } = content;
  if (typeof format === "number" && format > RECORD_FORMAT)
    throw new Failure(`${path} has format ${format}, from a newer saltbox; this one reads ${RECORD_FORMAT}.`);
  if (typeof binary !== "string" || !binary.endsWith(`/${BINARY_NAME}`) || typeof configDir !== "string")
    throw new Failure(`${path} is not the record of an install. Remove it, and install again.`);
  return { binary, configDir, namesDir: typeof namesDir === "string" ? namesDir : undefined };
}
