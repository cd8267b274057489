// The states that edit a file's content.
export { accumulated } from "./accumulated.ts";
export { blockreplaceState as blockreplace } from "./block.ts";
export { commentState as comment, uncommentState as uncomment } from "./comment.ts";
export { decode } from "./decode.ts";
export { appendState as append, prependState as prepend } from "./ends.ts";
export { keyvalue } from "./keyvalue.ts";
export { lineState as line } from "./line.ts";
export { patchState as patch } from "./patch.ts";
export { replaceState as replace } from "./replace.ts";
export { serialize } from "./serialize.ts";
