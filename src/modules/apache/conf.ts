// The apache_conf states.
import { switchStates } from "./switches.ts";

export default switchStates("conf");
