// Lists the folder of each npm package that went into a build, so that its licence is shipped.
export function writePackageList(file: string, { inputs }: Bun.BuildMetafile): Promise<number> {
  const packages = Object.keys(inputs).flatMap((path) => /node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  return Bun.write(file, `${[...new Set(packages)].sort().join("\n")}\n`);
}
