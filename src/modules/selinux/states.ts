// States for SELinux's mode, booleans, file contexts and ports.
import { existsSync } from "node:fs";
import { change, defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { operand } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { type Dict, dict } from "../../value/value.ts";
import {
  CONFIG_PATH,
  currentMode,
  FILE_TYPES,
  fileTypeArg,
  findFileContext,
  labelOptions,
  labelsFit,
  listBooleans,
  modeArg,
  modeIn,
  pendingRelabellings,
  portOf,
  portTypes,
  readConfig,
  restorecon,
  setBoolean,
  untested,
  withMode,
} from "./policy.ts";

const tool = (argv: readonly string[]): Step => ({ op: "tool", argv });
const update = (steps: Step[], changes: Dict, what: string): Plan =>
  change(steps, changes, { pending: `${what} would be changed`, done: `${what} was changed` });

export const mode = defineState({
  doc: untested("Keep SELinux's mode, now and at boot. Going to or from disabled takes a reboot."),
  args: { name: modeArg },
  observe: () => ({ current: currentMode(), config: readConfig() }),
  plan({ name }, { current, config }) {
    const switches = name !== current && name !== "Disabled" && current !== "Disabled";
    const steps: Step[] = switches ? [tool(["setenforce", name])] : [];
    if (modeIn(config) !== name) steps.push({ op: "write", path: CONFIG_PATH, content: withMode(config, name) });
    if (steps.length > 0)
      return update(steps, dict({ old: switches ? current : (modeIn(config) ?? null), new: name }), "The mode");
    return name === current
      ? unchanged(`SELinux is ${name}`)
      : refuse(`SELinux is ${current} until the host is rebooted.`);
  },
});

export const boolean = defineState({
  doc: untested("Keep the value of a policy's boolean."),
  args: {
    name: arg.string("The boolean."),
    value: arg.boolean("On or off."),
    persist: arg.boolean("Keep it across a reboot too.").default(false),
  },
  observe({ name }) {
    const row = listBooleans().get(name);
    if (!row) throw new Missing(`The policy has no boolean ${name}.`);
    return row;
  },
  plan({ name, value, persist }, row) {
    const word = value ? "on" : "off";
    const Default = persist && row.Default !== word ? dict({ old: row.Default, new: word }) : undefined;
    if (row.State === word && !Default) return unchanged(`${name} is ${word}`);
    return update(
      [tool(setBoolean(name, value, persist))],
      dict({ State: dict({ old: row.State, new: word }), Default }),
      name,
    );
  },
});

const filespec = arg.string("A regular expression over paths.");
const sel_type = arg.string("The SELinux type.");
const filetype = fileTypeArg.default("a");
const sel_user = arg.string("The SELinux user.").optional();
const sel_level = arg.string("The security level.").optional();

const fcontext = (
  action: string,
  { name, filetype }: { name: string; filetype: string },
  options: string[] = [],
): Step =>
  tool(["semanage", "fcontext", action, `--ftype=${filetype}`, ...options, operand("a file specification", name)]);

export const fcontext_policy_present = defineState({
  doc: untested("Keep the rule that gives files a context."),
  args: { name: filespec, sel_type, filetype, sel_user, sel_level },
  observe: ({ name, filetype }) => findFileContext(name, filetype),
  plan(args, found) {
    const { name, sel_type } = args;
    if (found && labelsFit(found, args)) return unchanged(`The rule for ${name} is present`);
    const old = found ? new Map([[name, dict({ sel_type: found.sel_type })]]) : new Map();
    const wanted = dict({ filetype: found ? undefined : FILE_TYPES[args.filetype], sel_type });
    const step = fcontext(found ? "--modify" : "--add", args, labelOptions(args));
    return update([step], dict({ old, new: new Map([[name, wanted]]) }), `The rule for ${name}`);
  },
});

export const fcontext_policy_absent = defineState({
  doc: untested("Remove a local rule that gives files a context."),
  args: { name: filespec, filetype, sel_type: sel_type.optional(), sel_user, sel_level },
  observe: ({ name, filetype }) => findFileContext(name, filetype),
  plan: (args, found) =>
    found && labelsFit(found, args)
      ? update(
          [fcontext("--delete", args)],
          dict({ old: new Map([[args.name, dict(found)]]), new: new Map() }),
          `The rule for ${args.name}`,
        )
      : unchanged(`There is no such rule for ${args.name}`),
});

/** The parts of one context that differ from the other's. */
const differing = (own: Record<string, string>, other: Record<string, string>): Dict =>
  new Map(Object.entries(own).filter(([key, value]) => other[key] !== value));

export const fcontext_policy_applied = defineState({
  doc: untested("Keep files labelled as the rules say."),
  args: {
    name: arg.absolutePath("The file or folder."),
    recursive: arg.boolean("All that is below it too.").default(false),
  },
  observe({ name, recursive }) {
    if (!existsSync(name)) throw new Missing(`${name} does not exist.`);
    return pendingRelabellings(name, recursive);
  },
  plan({ name, recursive }, pending) {
    if (pending.length === 0) return unchanged(`${name} is labelled as the rules say`);
    const changes = pending.map(
      ({ path, before, after }) =>
        [path, dict({ old: differing(before, after), new: differing(after, before) })] as const,
    );
    return update([tool(restorecon(name, recursive, "-F"))], new Map(changes), `The labelling of ${name}`);
  },
});

const portName = arg.string("The protocol and port, such as tcp/8080, or any label if both are given.");
const protocol = arg.string("The protocol.").optional();
const port = arg.string("The port, or a range.").optional();

export const port_policy_present = defineState({
  doc: untested("Keep a port's type."),
  args: { name: portName, sel_type, protocol, port, sel_range: arg.string("The security range.").optional() },
  observe: (args) => portTypes(portOf(args.name, args.protocol, args.port)),
  plan({ name, sel_type, sel_range, ...parts }, types) {
    const { protocol, port } = portOf(name, parts.protocol, parts.port);
    if (types.includes(sel_type)) return unchanged(`${protocol}/${port} has the type ${sel_type}`);
    const options = labelOptions({ sel_type, sel_level: sel_range });
    const step = tool([
      "semanage",
      "port",
      types.length > 0 ? "--modify" : "--add",
      `--proto=${protocol}`,
      ...options,
      port,
    ]);
    return update(
      [step],
      dict({ old: null, new: dict({ sel_type, protocol, port }) }),
      `The type of ${protocol}/${port}`,
    );
  },
});

export const port_policy_absent = defineState({
  doc: untested("Remove a port's local type."),
  args: { name: portName, sel_type: sel_type.optional(), protocol, port },
  observe: (args) => portTypes(portOf(args.name, args.protocol, args.port)),
  plan(args, types) {
    const { protocol, port } = portOf(args.name, args.protocol, args.port);
    const sel_type = types.find((type) => type === (args.sel_type ?? type));
    if (!sel_type) return unchanged(`${protocol}/${port} has no such type`);
    const step = tool(["semanage", "port", "--delete", `--proto=${protocol}`, port]);
    return update(
      [step],
      dict({ old: dict({ sel_type, protocol, port }), new: null }),
      `The type of ${protocol}/${port}`,
    );
  },
});
