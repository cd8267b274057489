// The key under which a state's result is returned: `MODULE_|-ID_|-NAME_|-FUNCTION`.

const SEPARATOR = "_|-";

export const isStateTag = (text: string): boolean => text.includes(SEPARATOR);

export const tagOf = (module: string, id: string, name: string, fun: string): string =>
  `${module}${SEPARATOR}${id}${SEPARATOR}${name}${SEPARATOR}${fun}`;

/** A name may hold the separator. Parts that a tag lacks are empty, and it is then not `isWhole`. */
export function splitTag(tag: string): { module: string; id: string; name: string; fun: string; isWhole: boolean } {
  const [module = "", id = "", ...rest] = tag.split(SEPARATOR);
  const fun = rest.pop() ?? "";
  return { module, id, name: rest.join(SEPARATOR), fun, isWhole: rest.length > 0 };
}

/** `fun` is the state's whole name, such as `file.managed`. */
export function partsOfTag(tag: string): { id: string; name: string; fun: string } {
  const { module, id, name, fun } = splitTag(tag);
  return { id, name, fun: `${module}.${fun}` };
}
