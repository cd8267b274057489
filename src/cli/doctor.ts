import { defineCommand } from "./flags.ts";

export default defineCommand({ summary: "Check this host.", flags: {}, examples: [], run: () => 1 });
