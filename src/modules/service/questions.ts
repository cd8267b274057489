// Functions that ask about services.
import { defineFunction } from "../../declare/function.ts";
import { compileFnmatch, hasWildcard } from "../../formats/fnmatch.ts";
import type { Dict, Value } from "../../value/value.ts";
import { name, root, runtime, serviceName, sig } from "./arguments.ts";
import { isOffline, isRunning, managerFor, type ServiceManager } from "./manager.ts";
import { isMasked, propertiesOf, unitsThatAre } from "./systemd.ts";

const question = (doc: string, ask: (manager: ServiceManager, name: string) => boolean) =>
  defineFunction({ doc, example: "sshd", args: { name, root }, run: ({ name }) => ask(managerFor(name), name) });

export const available = question("Return whether a service is installed.", (manager, name) =>
  manager.isAvailable(name),
);
export const missing = question(
  "Return whether a service is not installed.",
  (manager, name) => !manager.isAvailable(name),
);
export const enabled = question("Return whether a service starts at boot.", (manager, name) => manager.isEnabled(name));
export const disabled = question(
  "Return whether a service does not start at boot.",
  (manager, name) => !manager.isEnabled(name),
);

const inOrder = (names: readonly string[]): string[] => [...new Set(names)].sort();

const listing = (which: string, list: (manager: ServiceManager) => string[]) =>
  defineFunction({ doc: `Return the names of ${which}.`, args: { root }, run: () => inOrder(list(managerFor())) });

export const get_all = listing("all installed services", (manager) => manager.names());
export const get_enabled = listing("the services that start at boot", (manager) => manager.enabledNames());
export const get_disabled = listing("the services that do not start at boot", (manager) => manager.disabledNames());
export const get_running = listing("the running services", (manager) => manager.runningNames());
export const get_static = listing("systemd's units that cannot be enabled or disabled", () => unitsThatAre("static"));

export const status = defineFunction({
  doc: "Return whether a service is running. A glob gives a mapping by name.",
  example: "sshd",
  args: { name: serviceName("The service, or a glob."), sig },
  run({ name, sig }) {
    if (!hasWildcard(name)) return isRunning(name, sig);
    const matches = inOrder(managerFor().names()).filter(compileFnmatch(name));
    return new Map(matches.map((each) => [each, isRunning(each, sig)]));
  },
});

export const masked = defineFunction({
  doc: "Return whether a systemd unit is masked.",
  example: "sshd",
  args: { name, runtime, root },
  run: ({ name, runtime }) => isMasked(name, runtime),
});

export const offline = defineFunction({
  doc: "Return whether systemd is installed but not running, as in a chroot.",
  args: {},
  run: (_, { grains }) => isOffline(grains),
});

const LIST_PROPERTIES = new Set(["Before", "After", "Wants"]);

/** A command reads `{ path=/bin/true ; argv[]=/bin/true -x ; ... }`. */
const fieldsOf = (text: string): Dict =>
  new Map(
    text
      .slice(1, -1)
      .split(" ; ")
      .map((field) => {
        const [key = "", ...value] = field.split("=");
        return [key.trim(), value.join("=").trim()];
      }),
  );

function propertyValue(property: string, text: string): Value {
  if (text.startsWith("{")) return fieldsOf(text);
  return LIST_PROPERTIES.has(property) ? text.split(" ").filter(Boolean) : text;
}

export const show = defineFunction({
  doc: "Return the properties of a systemd unit.",
  example: "sshd",
  args: { name, root },
  run: ({ name }) => new Map(Array.from(propertiesOf(name), ([key, text]) => [key, propertyValue(key, text)])),
});
