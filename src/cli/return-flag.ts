// `--return`, which `saltbox run` and `saltbox call` share.
import { isReturnerName, RETURNER_NAMES, returnerNamesIn } from "../config/returners.ts";
import { noSuchReturner } from "../returners/names.ts";
import { Flag, UsageFailure } from "./flags.ts";

export const returnFlag = new Flag({
  names: ["--return"],
  placeholder: "NAME,...",
  doc: `Also give the return to these returners: ${RETURNER_NAMES.join(", ")}.`,
  read(_, given) {
    const names = returnerNamesIn([...given]) ?? [];
    const unknown = names.find((name) => !isReturnerName(name));
    if (unknown !== undefined) throw new UsageFailure(noSuchReturner(unknown));
    return names.length > 0 ? names : undefined;
  },
});
