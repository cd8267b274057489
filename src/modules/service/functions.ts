// Functions that ask about services.
import { defineFunction } from "../../declare/function.ts";
import { compileFnmatch, hasWildcard } from "../../formats/fnmatch.ts";
import { query } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { managerFor, type ServiceManager } from "./managers.ts";

const question = (doc: string, ask: (manager: ServiceManager, name: string) => boolean) =>
  defineFunction({
    doc,
    example: "sshd",
    args: { name: arg.string("The service.") },
    run: ({ name }, { grains }) => ask(managerFor(grains), name),
  });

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

export const get_all = defineFunction({
  doc: "Return the names of all installed services.",
  args: {},
  run: (_, { grains }) => managerFor(grains).names().sort(),
});

export const status = defineFunction({
  doc: "Return whether a service is running. A glob gives a mapping by name.",
  example: "sshd",
  args: {
    name: arg.string("The service, or a glob."),
    sig: arg.string("Without systemd: a regular expression to look for in command lines instead.").optional(),
  },
  run({ name, sig }, { grains }) {
    const manager = managerFor(grains);
    if (sig && grains.get("init") !== "systemd") {
      // This process's own command line may hold the expression.
      return query(["pgrep", "-f", "--", sig])
        .stdout.split("\n")
        .some((pid) => pid !== "" && Number(pid) !== process.pid);
    }
    if (!hasWildcard(name)) return manager.isRunning(name);
    return new Map(
      manager
        .names()
        .filter(compileFnmatch(name))
        .sort()
        .map((each) => [each, manager.isRunning(each)]),
    );
  },
});
