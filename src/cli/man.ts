import { defineCommand } from "./flags.ts";

export default defineCommand({ summary: "Print the manual page.", flags: {}, examples: [], run: () => 1 });
