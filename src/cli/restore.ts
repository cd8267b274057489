import { defineCommand } from "./flags.ts";

export default defineCommand({ summary: "Bring a backup up.", flags: {}, examples: [], run: () => 1 });
