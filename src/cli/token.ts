import { defineCommand } from "./flags.ts";

export default defineCommand({ summary: "Make, list and revoke join tokens.", flags: {}, examples: [], run: () => 1 });
