import { defineCommand } from "./flags.ts";

export default defineCommand({ summary: "Print a shell's completion script.", flags: {}, examples: [], run: () => 1 });
