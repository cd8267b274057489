// What `saltbox run --url` talks to.
import type { Route } from "../route.ts";

export const routes: readonly Route[] = [];
