// The folder that a state wants a repository in: what is there, and how it is cleared and cloned into.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type Plan, refuse, type StateContext } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { redactCredentials } from "../../formats/url-credentials.ts";
import { entryBehind } from "../../host/entry.ts";
import { Failure } from "../../value/failure.ts";
import { dict, type Value } from "../../value/value.ts";
import type { CheckoutArgs } from "./arguments.ts";
import { Git, lines, parseRefs } from "./git.ts";
import { withoutPassword } from "./login.ts";

/** Judged by its files, so that a repository which git refuses to read is never taken for rubbish. */
export const isRepository = (path: string, isBare: boolean): boolean =>
  (isBare ? ["HEAD", "objects"] : [".git"]).every((name) => entryBehind(join(path, name)));

/** Undefined if there is no such folder. */
export function contentsOf(path: string): string[] | undefined {
  const kind = entryBehind(path)?.kind;
  if (kind === undefined) return undefined;
  if (kind !== "directory") throw new Failure(`${path} is a ${kind}, so it cannot hold a repository.`);
  return readdirSync(path).map((name) => join(path, name));
}

export const removals = (paths: readonly string[] = []): Step[] => paths.map((path) => ({ op: "remove", path }));

export const refuseOccupied = (path: string, force: string): Plan =>
  refuse(`${path} holds files but no such repository. Set ${force}: True to delete them.`);

export const isCommitId = (rev: string): boolean => /^[\da-f]{4,64}$/i.test(rev);

export interface RemoteRefs {
  readonly refs: ReadonlyMap<string, string>;
  readonly defaultBranch: string | undefined;
}

/** An annotated tag is an object of its own, so its commit is listed apart. */
export const taggedCommit = ({ refs }: RemoteRefs, tag: string): string | undefined =>
  refs.get(`refs/tags/${tag}^{}`) ?? refs.get(`refs/tags/${tag}`);

/** A clone, present or future, and the repository that it follows. Its steps are data; only its questions run git. */
export class Checkout {
  readonly git: Git;
  /** Fit for a report. */
  readonly address: string;
  private readonly access: Record<string, Value | undefined>;

  constructor(
    private readonly args: CheckoutArgs,
    private readonly context: StateContext,
  ) {
    const { target, user, identity, https_user, https_pass } = args;
    this.git = new Git({ cwd: target, user }, context);
    this.address = redactCredentials(args.name);
    this.access = { cwd: target, user, identity, https_user, https_pass, saltenv: context.saltenv };
  }

  /** Salt's words for a new clone. */
  get arrow(): string {
    return `${this.address} => ${this.args.target}`;
  }

  askRemote(): RemoteRefs {
    const { name } = this.args;
    const git = new Git({ ...this.args, saltenv: this.context.saltenv }, this.context);
    const { stdout } = git.contact(name, ["ls-remote", "--symref", withoutPassword(name)]);
    return { refs: parseRefs(stdout), defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(stdout)?.[1] };
  }

  /** What makes `remote` lead to the repository, if it does not. */
  pointRemote(remote: string): { isNew: boolean; steps: Step[] } {
    const { name } = this.args;
    const present = this.git.ask("config", "--get", `remote.${remote}.url`);
    const isRight = present === name || present === withoutPassword(name);
    const step = this.git.step("remote", present === undefined ? "add" : "set-url", remote, withoutPassword(name));
    return { isNew: present === undefined, steps: isRight ? [] : [step] };
  }

  hasStaleSubmodules(): boolean {
    return lines(this.git.run("submodule", "status", "--recursive")).some((line) => /^[-+]/.test(line));
  }

  clone(opts: string[]): Step {
    return this.call("git.clone", { url: this.args.name, opts });
  }

  fetch(refspecs: string[], force: boolean): Step {
    return this.call("git.fetch", { remote: this.args.name, refspecs, force });
  }

  updateSubmodules(): Step {
    return this.call("git.submodule", { command: "update", opts: ["--init", "--recursive"], remote: this.args.name });
  }

  /** Its answer is the commit that is checked out, or empty in an empty repository. */
  readHead(): Step {
    return this.git.step("rev-list", "--ignore-missing", "--max-count=1", "HEAD", "--");
  }

  private call(name: string, keywords: Record<string, Value>): Step {
    return { op: "call", name, keywords: dict({ ...this.access, ...keywords }) };
  }
}
