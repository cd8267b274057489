import { defineCommand } from "./flags.ts";

export default defineCommand({ summary: "Remove a service.", flags: {}, examples: [], run: () => 1 });
