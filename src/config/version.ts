import { version } from "../../package.json";

export const VERSION: string = version;

/** The Salt release whose behaviour saltbox follows. Trees compare the `saltversion` grains against it. */
export const SALT_VERSION = "3006.16";
