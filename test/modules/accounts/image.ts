// The one image for the tests of accounts, SSH keys and system settings.
import { type RootOptions, rootObstacle, ThrowawayRoot } from "../../support/root.ts";

export const startRoot = (options: RootOptions = {}) =>
  ThrowawayRoot.start({ packages: ["openssh-server", "locales", "tzdata"], ...options });

export const titled = (title: string) => (rootObstacle ? `${title} (${rootObstacle})` : title);
