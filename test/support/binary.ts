// Runs saltbox as a user would, and gives tests a folder to work in.
import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

/** The command: the built binary that SALTBOX_BIN names, or else the sources under Bun. */
export const saltbox: readonly string[] = process.env.SALTBOX_BIN
  ? [resolve(process.env.SALTBOX_BIN)]
  : [process.execPath, resolve(import.meta.dir, "../../src/main.ts")];

export const isRoot = process.getuid?.() === 0;

export interface RunOptions {
  readonly cwd?: string;
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly stdin?: string;
  readonly timeoutMs?: number;
}

export interface Finished {
  /** 128 plus the signal's number for a process that was killed, as at its time-out. */
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
}

export async function runProcess(argv: readonly string[], options: RunOptions = {}): Promise<Finished> {
  const child = Bun.spawn([...argv], {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
    stdin: options.stdin === undefined ? "ignore" : Buffer.from(options.stdin),
    stdout: "pipe",
    stderr: "pipe",
    timeout: options.timeoutMs ?? 60_000,
    killSignal: "SIGKILL",
  });
  const [status, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
  return { status, stdout, stderr };
}

export const runSaltbox = (words: readonly string[], options?: RunOptions): Promise<Finished> =>
  runProcess([...saltbox, ...words], options);

/** A folder that is removed at the end of its `using` scope. */
export class Scratch implements Disposable {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "saltbox-")));

  /** `files` maps relative paths to their content. */
  constructor(files: Readonly<Record<string, string | Uint8Array>> = {}) {
    // Some tests run a command in it as another user.
    chmodSync(this.root, 0o755);
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  path(...parts: string[]): string {
    return join(this.root, ...parts);
  }

  /** Makes the folders on the way, and returns the file's full path. */
  write(name: string, content: string | Uint8Array): string {
    const path = this.path(name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  [Symbol.dispose](): void {
    rmSync(this.root, { recursive: true, force: true });
  }
}
