// The routes for monitoring.
import type { Route } from "../route.ts";

export const routes: readonly Route[] = [];
