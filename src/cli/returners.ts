import { defineCommand } from "./flags.ts";

export default defineCommand({ summary: "Hand one return to its returners.", flags: {}, examples: [], run: () => 1 });
