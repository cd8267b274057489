// Runs git in one folder, as one user, with the keys or the password that a server needs.
import { tmpdir } from "node:os";
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import type { Step } from "../../declare/steps.ts";
import { quoteShellWord } from "../../formats/shell-words.ts";
import { redactCredentials } from "../../formats/url-credentials.ts";
import { expandHome, uidOf } from "../../host/accounts.ts";
import { TemporaryFile } from "../../host/atomic-file.ts";
import type { Environment } from "../../host/environment.ts";
import { type Answer, query, type ToolOptions } from "../../host/query.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { parseAddress } from "../cp/address.ts";
import { readablePath } from "../cp/copy.ts";
import { credentialSetting, type Login } from "./login.ts";

export interface GitSetting extends Login {
  readonly cwd?: string | undefined;
  readonly user?: string | undefined;
  readonly git_opts?: readonly string[];
  readonly identity?: readonly string[];
  readonly saltenv?: string | undefined;
}

/** git asks nobody anything, and a question does not rewrite the index. */
const UNATTENDED = { GIT_TERMINAL_PROMPT: "0", GIT_EDITOR: "true", GIT_OPTIONAL_LOCKS: "0" };

/** With a key, Salt accepts any host. Here an unknown host is accepted too, but one whose key has changed is not. */
const SSH = "ssh -o BatchMode=yes -o IdentitiesOnly=yes -o StrictHostKeyChecking=accept-new";

export const lines = (text: string | undefined): string[] => text?.split("\n").filter(Boolean) ?? [];

export class Git {
  private readonly options: ToolOptions;

  constructor(
    private readonly setting: GitSetting,
    private readonly context: Context,
  ) {
    this.options = { cwd: setting.cwd, runas: setting.user ?? context.runas, env: UNATTENDED };
  }

  step(...words: string[]): Extract<Step, { op: "tool" }> {
    return { op: "tool", argv: this.argv(words), ...this.options };
  }

  run(...words: string[]): string {
    return checked(words, this.attempt(words)).stdout;
  }

  /** For a question to which status 1 means "no" or "none". */
  ask(...words: string[]): string | undefined {
    const answer = this.attempt(words);
    return answer.retcode === 1 ? undefined : checked(words, answer).stdout;
  }

  commitOf(rev: string): string | undefined {
    return this.ask("rev-parse", "--quiet", "--verify", `${rev}^{commit}`);
  }

  /** Undefined when HEAD is detached. */
  branch(): string | undefined {
    return this.ask("symbolic-ref", "--quiet", "HEAD")?.replace("refs/heads/", "");
  }

  /** Whether tracked files differ from HEAD. */
  isDirty(): boolean {
    return this.run("status", "--porcelain", "--untracked-files=no", "--ignore-submodules") !== "";
  }

  refs(): Map<string, string> {
    return parseRefs(this.run("for-each-ref", "--format=%(objectname)\t%(refname)"));
  }

  /** Runs a command that talks to `remote`, an address or a remote's name. */
  contact(remote: string, words: readonly string[]): Answer {
    const { identity = [], https_user } = this.setting;
    const isName = https_user !== undefined && !/[:/]/.test(remote);
    const { options, env } = credentialSetting(
      isName ? this.run("ls-remote", "--get-url", remote) : remote,
      this.setting,
    );
    const attempt = (ssh?: Environment) => this.attempt([...options, ...words], { ...env, ...ssh });
    let answer: Answer | undefined;
    // One at a time: a server may accept a key and then refuse it this repository.
    for (const key of identity) {
      answer = this.withKey(key, attempt) ?? answer;
      if (answer?.retcode === 0) break;
    }
    if (identity.length > 0 && !answer) throw new Missing(`There is no SSH key at ${identity.join(" or ")}.`);
    return checked(words, answer ?? attempt());
  }

  private withKey(source: string, use: (env: Environment) => Answer): Answer | undefined {
    const address = parseAddress({ path: expandHome(source), saltenv: this.setting.saltenv }, this.context);
    const path = readablePath(address, this.context);
    if (!path) return undefined;
    const { runas } = this.options;
    const permissions = { mode: 0o600, uid: runas === undefined ? undefined : uidOf(runas) };
    using copy = address.kind === "local" ? undefined : new TemporaryFile(tmpdir(), "", { copyOf: path }, permissions);
    return use({
      GIT_SSH_COMMAND: `${SSH} -i ${quoteShellWord(copy?.path ?? path)}`,
    });
  }

  private argv(words: readonly string[]): string[] {
    return ["git", ...(this.setting.git_opts ?? []), ...words];
  }

  private attempt(words: readonly string[], env?: Environment): Answer {
    const timeoutMs = limits.systemChangeMsMax;
    return query(this.argv(words), { ...this.options, env: { ...UNATTENDED, ...env }, timeoutMs });
  }
}

function checked([command]: readonly string[], answer: Answer): Answer {
  if (answer.retcode === 0) return answer;
  throw new Failure(
    redactCredentials(`git ${command} exited with ${answer.retcode}: ${answer.stderr || answer.stdout}`),
  );
}

/** The object of each ref, by its full name. */
export const parseRefs = (listing: string): Map<string, string> =>
  new Map(Array.from(listing.matchAll(/^([\da-f]+)\t(.+)$/gm), ([, id = "", ref = ""]) => [ref, id]));
