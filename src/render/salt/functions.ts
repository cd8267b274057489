// The `salt` variable: execution functions, as `salt['cmd.run']` or `salt.cmd.run`.
import type { Dict, Value } from "../../value/value.ts";
import type { RenderHost } from "../host.ts";
import { type Callable, define, JinjaFunction, JinjaObject, toPlain, Undefined } from "../jinja/index.ts";

export class SaltFunctions extends JinjaObject {
  readonly typeName = "salt";

  constructor(private readonly host: RenderHost) {
    super();
  }

  override item(key: Value): Value | undefined {
    return typeof key === "string" ? findFunction(this.host, key) : undefined;
  }
  override attribute(name: string): Value | undefined {
    if (this.host.hasModule(name)) return new SaltModule(this.host, name);
    if (name === "keys")
      return new JinjaFunction(
        name,
        define("", () => this.names()),
      );
    if (name !== "get") return undefined;
    return new JinjaFunction(
      name,
      define("key, default = None", (key, fallback) => this.item(key) ?? fallback),
    );
  }
  override contains(item: Value): boolean {
    return this.item(item) !== undefined;
  }
  override names(): string[] {
    return this.host.functionNames();
  }
  override iterate(): string[] {
    return this.names();
  }
}

class SaltModule extends JinjaObject {
  readonly typeName = "module";

  constructor(
    private readonly host: RenderHost,
    private readonly name: string,
  ) {
    super();
  }

  override attribute(member: string): Value | undefined {
    return findFunction(this.host, `${this.name}.${member}`);
  }
  override names(): string[] {
    const prefix = `${this.name}.`;
    return this.host.functionNames().flatMap((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : []));
  }
}

const findFunction = (host: RenderHost, name: string): JinjaFunction | undefined =>
  host.hasFunction(name) ? new JinjaFunction(name, functionCaller(host, name)) : undefined;

export const functionCaller =
  (host: RenderHost, name: string): Callable =>
  (positional, keywords) => {
    try {
      const plainKeywords: Dict = new Map(Array.from(keywords, ([key, value]) => [key, toPlain(value)]));
      return host.callFunction(
        name,
        positional.map((value) => toPlain(value)),
        plainKeywords,
      );
    } catch (error) {
      // An undefined argument is allowed, since it may go unused. If the call fails, it is the likely cause.
      for (const value of [...positional, ...keywords.values()]) if (value instanceof Undefined) value.fail();
      throw error;
    }
  };
