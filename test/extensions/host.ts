// A masterless host that is driven through the command line, so that the built binary is what loads the extensions.
import { runSaltbox, Scratch } from "../support/binary.ts";

export class Host extends Scratch {
  constructor(files: Record<string, string>, settings: object = {}) {
    super(files);
    const roots = { file_roots: { base: [this.path("salt")] }, pillar_roots: { base: [this.path("pillar")] } };
    this.write("etc/minion", JSON.stringify({ id: "web1", root_dir: this.path("root"), ...roots, ...settings }));
  }

  run(...words: string[]) {
    return runSaltbox(["call", "--local", "-c", this.path("etc"), "--out=json", ...words]);
  }

  /** The function's return. */
  async call(...words: string[]) {
    const { stdout, stderr } = await this.run(...words);
    if (stdout === "") throw new Error(stderr);
    return JSON.parse(stdout).local;
  }
}

/** An extension file whose own text starts on line 2. */
export const extension = (text: string) =>
  `import { arg, change, defineFunction, defineState, Failure, query, refuse, unchanged } from "saltbox";\n${text}\n`;

export const returning = (name: string, expression: string) =>
  `export const ${name} = defineFunction({ doc: "Test.", args: {}, run: (_, context) => (${expression}) });`;
