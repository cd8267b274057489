import { MINUTE } from "./units.ts";

export default {
  // Runners
  /** A look-up that `saltutil.runner` or `saltutil.wheel` waits for. A template's own limit may end it sooner. */
  lookUpMsMax: 15 * MINUTE,
  /** Look-ups inside one another, as when a pillar template asks for `pillar.show_pillar`. */
  lookUpDepthMax: 3,
};
