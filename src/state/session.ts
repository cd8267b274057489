// The snapshot that one compile or run works from: its settings, files, grains and pillar.
import { withOptions } from "../config/minion.ts";
import type { Context, PillarRequest } from "../declare/context.ts";
import { callFunction } from "../declare/function.ts";
import { Failure } from "../value/failure.ts";
import { type Dict, dict } from "../value/value.ts";
import { Problems } from "./problems.ts";

export interface SessionRequest {
  readonly test?: boolean | undefined;
  readonly saltenv?: string | undefined;
  readonly pillarenv?: string | undefined;
  /** Merged over the compiled pillar. */
  readonly pillar?: Dict | undefined;
}

export class PillarFailure extends Failure {}

export class Session {
  readonly problems = new Problems();
  context: Context;
  private readonly pillarRequest: PillarRequest;

  /** `settings` override the site's for this session. Any pillar error throws a `PillarFailure`. */
  constructor(caller: Context, { test, saltenv, pillarenv, pillar }: SessionRequest, settings: Dict = new Map()) {
    const { site } = caller;
    const config = site.stateConfig(caller.config);
    this.pillarRequest = { saltenv, pillarenv, override: pillar };
    this.context = { ...caller, files: site.openFiles(), caller: "state" };
    this.reloadPillar();
    // As in Salt, `test: True` in the grains or the pillar also makes a dry run the default.
    const isDry = test ?? (config.test || (caller.grains.get("test") ?? this.context.pillar().get("test")) === true);
    caller.job.isDryRun ??= isDry;
    const changes = new Map([...settings, ...dict({ test: isDry, saltenv, pillarenv })]);
    this.context = { ...this.context, config: withOptions(config, changes) };
  }

  reloadPillar(): void {
    try {
      const pillar = this.context.site.compilePillar(this.context, this.pillarRequest);
      this.context = { ...this.context, pillar: () => pillar };
    } catch (error) {
      throw error instanceof Failure ? new PillarFailure(error.message, { cause: error }) : error;
    }
  }

  reloadGrains(): void {
    const { collectGrains }: typeof import("../host/grains/index.ts") = require("../host/grains/index.ts");
    callFunction(this.context, "saltutil.refresh_grains", [], dict({ refresh_pillar: false }));
    this.context = { ...this.context, grains: collectGrains(this.context.config) };
  }
}
