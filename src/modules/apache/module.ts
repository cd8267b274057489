// The apache_module states.
import { switchStates } from "./switches.ts";

export default switchStates("mod");
