// The SELinux functions.
import { defineFunction } from "../../declare/function.ts";
import { writeAtomically } from "../../host/atomic-file.ts";
import { runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import {
  CONFIG_PATH,
  currentMode,
  fileTypeArg,
  findFileContext,
  labelsFit,
  listBooleans,
  modeArg,
  modeIn,
  readConfig,
  restorecon,
  setBoolean,
  untested,
  withMode,
} from "./policy.ts";

const boolean = arg.string("The boolean.");

export const getenforce = defineFunction({
  doc: untested("Return the mode that is in force."),
  args: {},
  run: currentMode,
});

export const getconfig = defineFunction({
  doc: untested("Return the mode that the host boots in."),
  args: {},
  run: () => modeIn(readConfig()) ?? null,
});

export const setenforce = defineFunction({
  doc: untested("Set the mode, now and at boot, and return the one that is in force."),
  example: "permissive",
  args: { mode: modeArg },
  run({ mode }) {
    if (currentMode() !== "Disabled") runTool(["setenforce", mode === "Enforcing" ? mode : "Permissive"]);
    writeAtomically(CONFIG_PATH, withMode(readConfig(), mode));
    return currentMode();
  },
});

export const list_sebool = defineFunction({
  doc: untested("Return every boolean of the policy."),
  args: {},
  run: () => new Map(Array.from(listBooleans(), ([name, row]) => [name, dict({ ...row })])),
});

export const getsebool = defineFunction({
  doc: untested("Return one boolean."),
  example: "httpd_can_network_connect",
  args: { boolean },
  run: ({ boolean }) => dict({ ...listBooleans().get(boolean) }),
});

export const setsebool = defineFunction({
  doc: untested("Set one boolean."),
  example: "httpd_can_network_connect on persist=True",
  args: {
    boolean,
    value: arg.boolean("On or off."),
    persist: arg.boolean("Keep it across a reboot too.").default(false),
  },
  run: ({ boolean, value, persist }) => runTool(setBoolean(boolean, value, persist)).retcode === 0,
});

export const fcontext_get_policy = defineFunction({
  doc: untested("Return the rule for a file specification, or None."),
  args: {
    name: arg.string("A regular expression over paths, as it was given."),
    filetype: fileTypeArg.optional(),
    sel_type: arg.string("Only if it has this type.").optional(),
    sel_user: arg.string("Only if it has this user.").optional(),
    sel_level: arg.string("Only if it has this level.").optional(),
  },
  run(args) {
    const found = findFileContext(args.name, args.filetype);
    return found && labelsFit(found, args) ? dict(found) : null;
  },
});

export const fcontext_policy_is_applied = defineFunction({
  doc: untested("Return what restorecon would relabel, which is nothing if all is well."),
  args: {
    name: arg.absolutePath("The file or folder."),
    recursive: arg.boolean("All that is below it too.").default(false),
  },
  run: ({ name, recursive }) => runTool(restorecon(name, recursive, "-n")).stdout,
});
