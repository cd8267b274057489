// The file states.
export { directory } from "./directory.ts";
export { managed } from "./managed.ts";
export { absent, touch } from "./simple-states.ts";
