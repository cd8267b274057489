// Which saltenv and pillarenv a Salt minion is configured with. Its requests for pillar do not say whether theirs are
// those or one job's, so a minion that names any is asked, once for each link.
import type { Core } from "../core.ts";
import { textField } from "./fields.ts";
import { SaltLink, secretJid } from "./salt-link.ts";

export interface Choice {
  readonly saltenv: string | undefined;
  readonly pillarenv: string | undefined;
}

interface Inquiry {
  readonly jid: string;
  answer?: Choice;
}

/** The answers of one job are named by function, so each setting needs its own. */
const READERS = { saltenv: "config.option", pillarenv: "config.get" };

const fits = (asked: Choice, own: Choice | undefined): boolean =>
  (asked.saltenv ?? own?.saltenv) === own?.saltenv && (asked.pillarenv ?? own?.pillarenv) === own?.pillarenv;

export class Environments {
  private readonly inquiries = new WeakMap<SaltLink, Inquiry>();
  private readonly unsettled = new Set<string>();

  constructor(private readonly core: Core) {
    core.roster.onChange((id) => this.inquire(id));
  }

  /** False for as long as that is not known. */
  isOwn(id: string, asked: Choice): boolean {
    const own = this.inquiryOf(id)?.answer;
    if (fits(asked, own)) return true;
    if (!own) this.unsettled.add(id);
    this.inquire(id);
    return false;
  }

  /** Undefined if the return is not the answer to our question. */
  takeAnswer(id: string, jid: string, returned: Uint8Array): Choice | undefined {
    const inquiry = this.inquiryOf(id);
    if (inquiry?.jid !== jid || inquiry.answer) return undefined;
    this.unsettled.delete(id);
    const read = (fun: string) => textField(returned, fun) || undefined;
    inquiry.answer = { saltenv: read(READERS.saltenv), pillarenv: read(READERS.pillarenv) };
    return inquiry.answer;
  }

  private inquiryOf(id: string): Inquiry | undefined {
    const link = this.core.roster.linkTo(id);
    return link instanceof SaltLink ? this.inquiries.get(link) : undefined;
  }

  private inquire(id: string): void {
    const link = this.unsettled.has(id) ? this.core.roster.linkTo(id) : undefined;
    if (!(link instanceof SaltLink) || this.inquiries.has(link)) return;
    const jid = secretJid();
    this.inquiries.set(link, { jid });
    const arg = Object.keys(READERS).map((name) => [name]);
    link.subscriber.publish({ jid, fun: Object.values(READERS), arg, tgt: [id], tgt_type: "list" });
  }
}
