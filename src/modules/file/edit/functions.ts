// The functions that edit a file's content.
export { blockreplace } from "./block.ts";
export { comment, comment_line, uncomment } from "./comment.ts";
export { append, prepend, write } from "./ends.ts";
export { line } from "./line.ts";
export { patch } from "./patch.ts";
export { replace } from "./replace.ts";
export { get_diff, sed } from "./tools.ts";
