// Environment variables for the programs that we start.

export type Environment = Readonly<Record<string, string | undefined>>;

const listed = new WeakMap<Environment, readonly string[]>();

/** The one way to change our own environment. Undefined removes the variable. */
export function setOwnVariable(name: string, value: string | undefined): void {
  if (value === undefined) delete process.env[name];
  else process.env[name] = value;
  listed.delete(process.env);
}

/** `NAME=value` texts, as `spawn` takes them. They are worked out once, so no other environment may ever change. */
export function variablesOf(env: Environment): readonly string[] {
  let variables = listed.get(env);
  if (!variables) {
    variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
    listed.set(env, variables);
  }
  return variables;
}
