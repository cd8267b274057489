// The apache_site states.
import { switchStates } from "./switches.ts";

export default switchStates("site");
