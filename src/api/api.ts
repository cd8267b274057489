// What all of the API's requests share.
import { limits } from "../config/limits.ts";
import type { MasterConfig } from "../config/master.ts";
import { type RestSettings, readRestSettings } from "../config/rest.ts";
import type { Logger } from "../host/log.ts";
import { dict } from "../value/value.ts";
import type { WebLink } from "../wire/api-process.ts";
import { Budget } from "../wire/budget.ts";
import { MasterClient } from "../wire/master-client.ts";
import { FailedLogins, Places } from "./quotas.ts";

const WEB_SETTINGS = readRestSettings(dict());

export class Api {
  readonly requests = new Places("requests under way");
  readonly strangers = new Places("requests without a login under way");
  readonly streams = new Places("open streams");
  /** So that strangers, however many, hold few of the master's connections. */
  readonly loginChecks = new Budget(limits.apiLoginChecksMax);
  readonly failedLogins = new FailedLogins();
  /** How many answers have had each status. */
  readonly answered = new Map<number, number>();
  /** Streams whose client fell too far behind. */
  droppedStreams = 0;
  isSecure = false;
  link: WebLink | undefined;

  /** A reload replaces `config`. */
  constructor(
    public config: MasterConfig,
    readonly log: Logger,
    readonly onLinkSpent: (secret: string) => void,
  ) {}

  get settings(): RestSettings {
    return this.config.rest_cherrypy ?? WEB_SETTINGS;
  }

  /** It may do anything, so it is for the API's own business only, never for what a client asks. */
  ownerClient(address?: string): MasterClient {
    return new MasterClient(this.config.sock_dir, undefined, { address });
  }
}
