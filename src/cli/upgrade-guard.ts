import { defineCommand } from "./flags.ts";

export default defineCommand({ summary: "Watch over an upgrade.", flags: {}, examples: [], run: () => 1 });
