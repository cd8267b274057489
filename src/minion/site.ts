// Where `saltbox call` gets its files and pillar.
import type { MinionConfig } from "../config/minion.ts";
import type { Site } from "../declare/context.ts";
import { localSite } from "../modules/local-site.ts";

export const siteFor = (config: MinionConfig): Site => localSite(config);
