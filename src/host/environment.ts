// Environment variables for the programs that we start.

export type Environment = Readonly<Record<string, string | undefined>>;

const listed = new WeakMap<Environment, readonly string[]>();

/** `NAME=value` texts, as `spawn` takes them. They are worked out once, so an environment must never change. */
export function variablesOf(env: Environment): readonly string[] {
  let variables = listed.get(env);
  if (!variables) {
    variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
    listed.set(env, variables);
  }
  return variables;
}
