// The file states.

export { cached, not_cached } from "./cache-states.ts";
export { copy, rename } from "./copy-states.ts";
export { directory } from "./directory.ts";
export * from "./edit/states.ts";
export { hardlink, symlink } from "./links.ts";
export { managed } from "./managed.ts";
export { recurse } from "./recurse.ts";
export { absent, exists, missing, touch } from "./simple-states.ts";
export { mknod } from "./special-files.ts";
export { tidied } from "./tidied.ts";
