// Where a job, or `saltbox call`, gets its files and pillar: from the master through the minion, or from local folders.
import { join } from "node:path";
import { limits } from "../config/limits.ts";
import { type MinionConfig, withOptions } from "../config/minion.ts";
import type { Context, PillarRequest, Site } from "../declare/context.ts";
import { localSite } from "../modules/local-site.ts";
import { pillarenvFor } from "../pillar/request.ts";
import { encode } from "../value/codec.ts";
import { Failure } from "../value/failure.ts";
import { asDict, type Dict, dict, isDict } from "../value/value.ts";
import { settingsIn } from "./pillar-settings.ts";
import type { MinionRequester } from "./requester.ts";

export const siteFor = (config: MinionConfig): Site =>
  config.file_client === "local" ? localSite(config) : remoteSite(config);

export interface JobSite extends Site {
  /** Best effort. It never holds the job up for long. */
  sendOutput(jid: string, text: string): void;
}

const OUTPUT_MS_MAX = 1000;
/** After a minion has failed to take live output, the job does not try again for this long. */
const OUTPUT_PAUSE_MS = 10_000;

/** With `file_client: local`, a job still has its minion and its master, but reads files and pillar from this host. */
export function remoteSite(config: MinionConfig): JobSite {
  let connection: MinionRequester | undefined;
  const requester = () => {
    connection ??= new (require("./requester.ts") as typeof import("./requester.ts")).MinionRequester(config);
    return connection;
  };
  const master = { request: (operation: string, argument?: Dict) => requester().request(operation, argument) };
  let pillar: Dict | undefined;
  let labels: Dict | undefined;
  let isQuietUntil = 0;

  function asksForStanding({ saltenv, pillarenv, override }: PillarRequest): boolean {
    const ownEnvironment = config.saltenv ?? "base";
    const isOwnPillarenv = pillarenvFor(config, { saltenv, pillarenv }) === pillarenvFor(config, {});
    return !override && (saltenv ?? ownEnvironment) === ownEnvironment && isOwnPillarenv;
  }

  /** The minion sees the master's pillar pass by. Of a local one, it has to be told. */
  function fromHost(): Site {
    const local = localSite(config);
    return {
      ...local,
      compilePillar(context, request) {
        const compiled = local.compilePillar(context, request);
        if (asksForStanding(request))
          master.request(
            "minion.settings",
            settingsIn((name) => compiled.get(name)),
          );
        return compiled;
      },
    };
  }

  function compilePillar({ grains }: Context, { saltenv, pillarenv, override }: PillarRequest): Dict {
    const chosenPillarenv = pillarenvFor(config, { saltenv, pillarenv });
    const isStanding = asksForStanding({ saltenv, pillarenv, override });
    const request = dict({
      grains,
      saltenv: saltenv ?? config.saltenv,
      pillarenv: chosenPillarenv,
      override,
    });
    const compiled = asDict(master.request(isStanding ? "pillar.refresh" : "pillar.compile", request));
    if (isStanding) pillar = compiled;
    return compiled;
  }

  function stateOptions(): Dict {
    const answer = asDict(master.request("config.state"));
    labels = asDict(answer.get("labels"));
    return asDict(answer.get("options"));
  }

  const fromMaster: Omit<Site, "master" | "publishGrains"> = {
    openFiles() {
      const { RemoteSource }: typeof import("../files/remote.ts") = require("../files/remote.ts");
      return new RemoteSource(master, join(config.cachedir, "files"));
    },
    compilePillar,
    cachedPillar(context) {
      const cached = pillar ?? master.request("minion.pillar");
      pillar = isDict(cached) ? cached : compilePillar(context, {});
      return pillar;
    },
    stateConfig: (own) => withOptions(own, stateOptions()),
    labels() {
      if (!labels) stateOptions();
      return labels ?? new Map();
    },
  };

  return {
    ...(config.file_client === "local" ? fromHost() : fromMaster),
    master,
    publishGrains: (grains) => void master.request("minion.grains", dict({ grains })),
    sendOutput(jid, text) {
      if (performance.now() < isQuietUntil) return;
      // A character takes at most four bytes, and a piece must fit an inline body.
      const pieces = text.match(new RegExp(`.{1,${limits.inlineBodyBytesMax / 4}}`, "gsu")) ?? [];
      try {
        requester().ask("minion.output", encode(dict({ jid, pieces: [...pieces] })), OUTPUT_MS_MAX);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        isQuietUntil = performance.now() + OUTPUT_PAUSE_MS;
      }
    },
  };
}
