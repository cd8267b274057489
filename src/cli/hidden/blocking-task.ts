// The hidden command behind HTTP requests and name lookups.
import { serveBlockingTask } from "../../host/blocking.ts";
import { defineCommand } from "../flags.ts";

export default defineCommand({
  summary: "Carry out one network request for another saltbox process.",
  flags: {},
  examples: [],
  run: () => serveBlockingTask().then(() => 0),
});
