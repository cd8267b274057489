// Finds the declarations that `extend`, `use` and the `_in` requisites name. Unlike other requisites, they take no globs.
import type { Reference } from "../keywords.ts";
import { type Block, type Declaration, declarationsOf, type High } from "./high.ts";

export class DeclarationLookup {
  private bySls: Map<string | undefined, Block[]> | undefined;
  private byArgument: Map<string, { readonly declaration: Declaration; readonly isName: boolean }[]> | undefined;

  constructor(private readonly high: High) {}

  /** By ID, else by name, else (as in Salt) by the value of any other argument. */
  find({ module, target }: Reference): Declaration[] {
    if (module === "sls") {
      this.bySls ??= Map.groupBy(this.high.blocks.values(), (block) => block.origin.sls);
      return declarationsOf(this.bySls.get(target) ?? []);
    }
    const declarations = this.high.blocks.get(target)?.declarations;
    const direct = module === "id" ? declarations?.values().next().value : declarations?.get(module);
    if (direct) return [direct];
    this.byArgument ??= this.indexArguments();
    const holders = this.byArgument.get(target) ?? [];
    const fitting = holders.filter((one) => (module === "id" ? one.isName : one.declaration.module === module));
    const named = fitting.filter((one) => one.isName);
    const found = (named.length > 0 ? named : fitting).map((one) => one.declaration);
    return module === "id" ? found.slice(0, 1) : found;
  }

  private indexArguments() {
    const index: NonNullable<typeof this.byArgument> = new Map();
    for (const declaration of declarationsOf(this.high.blocks.values())) {
      for (const [key, { value }] of declaration.args) {
        if (typeof value === "string") index.getOrInsert(value, []).push({ declaration, isName: key === "name" });
      }
    }
    return index;
  }
}
