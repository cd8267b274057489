// Compiles the sources in the current folder into one executable, for the processor that this Bun runs on.
// Usage: bun compile.ts OUTPUT PACKAGES. The file PACKAGES gets the folder of each npm package that went in.
// It is not a command line because only Bun.build can remove a feature by name.
import { writePackageList } from "./package-list.ts";

const [outfile, packagesFile] = process.argv.slice(2);

// The compiler cannot prove that these are unused. saltbox calls none, and promises none to extensions.
// Code that starts to use one gets ERR_FEATURE_REMOVED until it is taken off this list.
const UNUSED = `
  archive bundler color cookie csrf dialogs fs-router html-rewriter http2 http3 image inspector intl-segmenter json5
  jsonc jsonl markdown node-vm password process-report redis s3 secrets shell terminal test toml udp url-pattern
  webassembly websocket webview xml yaml`;

const { metafile } = await Bun.build({
  // The main program, then each Worker.
  entrypoints: ["src/main.ts", "src/store/sqlite/worker.ts"],
  root: "src",
  target: "bun",
  format: "esm",
  minify: true,
  splitting: true,
  metafile: true,
  compile: {
    outfile,
    // Machine code, since most runs end before a JIT would warm up. It also checks types, and stops at an error.
    aot: true,
    functionSource: false,
    trim: { locales: ["en"], remove: UNUSED.trim().split(/\s+/) },
    // saltbox runs as root in any folder, so nothing there or in the environment may give it code to run.
    // It is `trim` that refuses a preload in BUN_OPTIONS.
    autoloadBunfig: false,
    autoloadDotenv: false,
    // Extensions are files, which the level "strict" would refuse along with eval.
    allowCodeFromDisk: true,
    disallowCodeGenerationFromStrings: true,
  },
});

await writePackageList(packagesFile, metafile);
