// The one image for the tests of packages: Debian with dnf, and a local repository for each manager.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type RootOptions, rootObstacle, ThrowawayRoot } from "../../support/root.ts";

export const startRoot = (options: RootOptions = {}) =>
  ThrowawayRoot.start({
    packages: ["gpg", "gpg-agent", "dnf", "dnf-plugins-core", "rpm", "createrepo-c", "debconf-utils"],
    setup: readFileSync(join(import.meta.dir, "build-repositories.sh"), "utf8"),
    ...options,
  });

export const titled = (title: string) => (rootObstacle ? `${title} (${rootObstacle})` : title);

export const STABLE = "deb [signed-by=/srv/keys/signer.gpg] file:/srv/apt stable main";

export const changed = (old: string, current: string) => ({ old, new: current });
