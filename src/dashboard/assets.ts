// The dashboard's files, which scripts/build bundles from browser/. They are read only when the API asks for them.
import { readFileSync } from "node:fs";
import bundleFile from "../../build/embedded/dashboard.bundle" with { type: "file" };

export interface Asset {
  /** Relative to the dashboard's address, such as `index.html`. */
  readonly path: string;
  /** The value of its Content-Type header. */
  readonly type: string;
  readonly body: string;
}

export const dashboardAssets = (): Asset[] => JSON.parse(readFileSync(bundleFile, "utf8"));
