// The `decrypt_pillar` setting: decrypts the PGP messages below some keys, whichever source they came from.
import { Decrypter } from "../render/gpg.ts";
import { lookupPath } from "../value/path.ts";
import { repr, str } from "../value/repr.ts";
import { type Dict, isDict, type Value } from "../value/value.ts";
import { PillarFailure } from "./problems.ts";
import type { Scope } from "./scope.ts";

/** Changes `pillar` in place. */
export function decryptPillar({ config, problems }: Scope, pillar: Dict, override: Dict): void {
  // Otherwise a minion could have the master decrypt any message that it has come by.
  if (repr(override).includes("BEGIN PGP MESSAGE")) {
    problems.add("Pillar data given with a job cannot hold a PGP message while decrypt_pillar is set.");
    return;
  }
  const decrypter = new Decrypter(config);
  const entries = config.decrypt_pillar.flatMap((item): [Value, Value][] =>
    isDict(item) ? [...item] : [[item, null]],
  );
  for (const [path, renderer] of entries) {
    problems.attempt(`decrypt_pillar key '${str(path)}'`, () => {
      if (renderer && renderer !== "gpg") throw new PillarFailure(`only gpg can decrypt, not '${str(renderer)}'.`);
      const keys = str(path).split(config.decrypt_pillar_delimiter);
      const last = keys.pop() ?? "";
      const parent = lookupPath(pillar, keys);
      if (isDict(parent) && parent.has(last))
        parent.set(last, decrypter.value(parent.get(last) ?? null, { file: "pillar" }));
    });
  }
}
