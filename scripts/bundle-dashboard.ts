// Bundles the dashboard's pages into the one file that src/dashboard/assets.ts reads.
// Usage: bun bundle-dashboard.ts OUTPUT PACKAGES. The file PACKAGES gets the folder of each npm package that went in.
import { basename } from "node:path";
import { writePackageList } from "./package-list.ts";

const [outfile, packagesFile] = process.argv.slice(2);
const FOLDER = "src/dashboard/browser";

const { outputs, metafile } = await Bun.build({
  entrypoints: [`${FOLDER}/app.tsx`, `${FOLDER}/styles/app.css`],
  naming: "[name].[ext]",
  target: "browser",
  jsx: { runtime: "automatic", importSource: "preact", development: false },
  minify: true,
  metafile: true,
});

const files = [
  ...["index.html", "icon.svg"].map((path) => ({ path, file: Bun.file(`${FOLDER}/${path}`) })),
  ...outputs.map((file) => ({ path: basename(file.path), file })),
];
const assets = files.map(async ({ path, file }) => ({ path, type: file.type, body: await file.text() }));
await Bun.write(outfile, JSON.stringify(await Promise.all(assets)));
await writePackageList(packagesFile, metafile);
