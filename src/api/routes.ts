// Every route. The first whose path and method fit takes the request.
import type { RestSettings } from "../config/rest.ts";
import { routes as dashboard } from "./dashboard/routes.ts";
import { routes as metrics } from "./metrics/routes.ts";
import { routes as remote } from "./remote/routes.ts";
import type { Route } from "./route.ts";
import { saltRoutes } from "./salt/routes.ts";
import { routes as webLink } from "./web-link.ts";

export const allRoutes = (settings: RestSettings): readonly Route[] => [
  ...webLink,
  ...remote,
  ...metrics,
  ...dashboard,
  ...saltRoutes(settings),
];
