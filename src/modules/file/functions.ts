// The file functions. All of them only read.
export * from "./find.ts";
export * from "./inspect.ts";
export * from "./paths.ts";
export * from "./read.ts";
