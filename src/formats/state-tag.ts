// The key under which a state's result is returned: `MODULE_|-ID_|-NAME_|-FUNCTION`.

const SEPARATOR = "_|-";

export const isStateTag = (text: string): boolean => text.includes(SEPARATOR);

/** `fun` is the state's whole name, such as `file.managed`. */
export function partsOfTag(tag: string): { id: string; name: string; fun: string } {
  const [module, id = "", ...rest] = tag.split(SEPARATOR);
  const fun = `${module}.${rest.pop() ?? ""}`;
  return { id, name: rest.join(SEPARATOR), fun };
}
