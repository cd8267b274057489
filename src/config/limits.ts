// Every size and deadline, with its unit and reason. docs/limits.md is generated from these files, in this order.

import access from "./limits/access.ts";
import api from "./limits/api.ts";
import beacons from "./limits/beacons.ts";
import bridge from "./limits/bridge.ts";
import checks from "./limits/checks.ts";
import cluster from "./limits/cluster.ts";
import dashboard from "./limits/dashboard.ts";
import delivery from "./limits/delivery.ts";
import host from "./limits/host.ts";
import install from "./limits/install.ts";
import logins from "./limits/logins.ts";
import migration from "./limits/migration.ts";
import mine from "./limits/mine.ts";
import monitoring from "./limits/monitoring.ts";
import orchestration from "./limits/orchestration.ts";
import reactor from "./limits/reactor.ts";
import returners from "./limits/returners.ts";
import runners from "./limits/runners.ts";
import saltjobs from "./limits/saltjobs.ts";
import schedules from "./limits/schedules.ts";
import states from "./limits/states.ts";
import tokens from "./limits/tokens.ts";
import upgrade from "./limits/upgrade.ts";

export const limits = {
  ...delivery,
  ...host,
  ...states,
  ...schedules,
  ...runners,
  ...orchestration,
  ...reactor,
  ...beacons,
  ...mine,
  ...returners,
  ...install,
  ...tokens,
  ...upgrade,
  ...access,
  ...api,
  ...logins,
  ...dashboard,
  ...monitoring,
  ...bridge,
  ...saltjobs,
  ...migration,
  ...checks,
  ...cluster,
};

export type Limits = typeof limits;
