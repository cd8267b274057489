// The dashboard's files and data, under /saltbox/.
import type { Route } from "../route.ts";

export const routes: readonly Route[] = [];
