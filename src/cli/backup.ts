import { defineCommand } from "./flags.ts";

export default defineCommand({ summary: "Copy a master's store and keys.", flags: {}, examples: [], run: () => 1 });
