// Which saltenv and pillarenv a Salt minion is configured with. Its requests for pillar do not say whether theirs are
// those or one job's, so a minion that names any is asked, with one job for each link.
import { encode } from "../../value/codec.ts";
import { messageOf } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import type { Core } from "../core.ts";
import { textField } from "./fields.ts";
import { SaltLink } from "./salt-link.ts";

export interface Choice {
  readonly saltenv: string | undefined;
  readonly pillarenv: string | undefined;
}

interface Inquiry {
  readonly requestId: string;
  answer?: Choice;
}

/** The returns of one job are named by function, so each setting needs its own. */
const READERS = { saltenv: "config.option", pillarenv: "config.get" };
const DELIVERY_MS = 60_000;

const fits = (asked: Choice, own: Choice | undefined): boolean =>
  (asked.saltenv ?? own?.saltenv) === own?.saltenv && (asked.pillarenv ?? own?.pillarenv) === own?.pillarenv;

export class Environments {
  private readonly inquiries = new WeakMap<SaltLink, Inquiry>();
  /** The minions that have named an environment, and are not known to have none of their own. */
  private readonly choosers = new Set<string>();

  constructor(private readonly core: Core) {
    // Not while the board is hearing of the same change.
    core.roster.onChange((id) => this.choosers.has(id) && queueMicrotask(() => this.inquire(id)));
  }

  of(id: string): Choice | undefined {
    return this.inquiryOf(id)?.answer;
  }

  /** False for as long as that is not known. */
  isOwn(id: string, asked: Choice): boolean {
    const own = this.of(id);
    if (fits(asked, own)) return true;
    if (!own) this.choosers.add(id);
    this.inquire(id);
    return false;
  }

  /** False if the job is not our question. */
  takeAnswer(id: string, requestId: string, returned: Uint8Array): boolean {
    const inquiry = this.inquiryOf(id);
    if (inquiry?.requestId !== requestId || inquiry.answer) return false;
    const [saltenv, pillarenv] = Object.values(READERS).map((fun) => textField(returned, fun) || undefined);
    inquiry.answer = { saltenv, pillarenv };
    if (!saltenv && !pillarenv) this.choosers.delete(id);
    return true;
  }

  private inquiryOf(id: string): Inquiry | undefined {
    const link = this.core.roster.linkTo(id);
    return link instanceof SaltLink ? this.inquiries.get(link) : undefined;
  }

  private inquire(id: string): void {
    const { roster, submissions, log } = this.core;
    const link = roster.linkTo(id);
    if (!(link instanceof SaltLink) || this.inquiries.has(link)) return;
    const requestId = crypto.randomUUID();
    this.inquiries.set(link, { requestId });
    const job = { requestId, user: "saltbox", fun: Object.values(READERS).join(), timeoutMs: DELIVERY_MS };
    const call = encode(dict({ arg: Object.keys(READERS).map((name) => [name]) }));
    submissions
      .submit({ ...job, target: [id], targetType: "list" }, call)
      .catch((error) => log.warning(`Cannot ask a Salt minion for its pillarenv. ${messageOf(error)}`, { minion: id }));
  }
}
