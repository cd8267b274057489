// The firewalld functions.
import { defineFunction } from "../../declare/function.ts";
import { runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { ask, command, names, reload } from "./zones.ts";

const zone = arg.string("The zone; by default, the default one.").optional();
const permanent = arg.boolean("The permanent configuration, rather than the running one.").default(true);

const scope = (args: { zone?: string | undefined; permanent: boolean }): string[] => [
  ...(args.permanent ? ["--permanent"] : []),
  ...(args.zone === undefined ? [] : [`--zone=${args.zone}`]),
];

const known = (what: string) =>
  defineFunction({
    doc: `List the ${what} that firewalld knows.`,
    args: { permanent },
    run: (args) => names(...scope(args), `--get-${what}`),
  });

const listed = (what: string) =>
  defineFunction({
    doc: `List a zone's ${what}.`,
    args: { zone, permanent },
    run: (args) => names(...scope(args), `--list-${what}`),
  });

const serviceEdit = (verb: string, doc: string) =>
  defineFunction({
    doc,
    example: "ssh public",
    args: { service: arg.string("The service."), zone, permanent },
    run: (args) => runTool(command(...scope(args), `--${verb}-service=${args.service}`)).stdout,
  });

const portEdit = (verb: string, doc: string) =>
  defineFunction({
    doc,
    example: "public 443/tcp",
    args: { zone, port: arg.string("The port and its protocol."), permanent },
    run: (args) => runTool(command(...scope(args), `--${verb}-port=${args.port}`)).stdout,
  });

export const version = defineFunction({
  doc: "Return firewalld's version.",
  args: {},
  run: () => ask("--version").text,
});
export const reload_rules = defineFunction({
  doc: "Make the permanent configuration the running one.",
  args: {},
  run: reload,
});
export const default_zone = defineFunction({
  doc: "Return the default zone.",
  args: {},
  run: () => ask("--get-default-zone").text,
});
export const get_zones = known("zones");
export const get_services = known("services");
export const list_ports = listed("ports");
export const list_services = listed("services");
export const get_interfaces = listed("interfaces");
export const get_sources = listed("sources");
export const add_service = serviceEdit("add", "Open a service in a zone.");
export const remove_service = serviceEdit("remove", "Close a service in a zone.");
export const add_port = portEdit("add", "Open a port in a zone.");
export const remove_port = portEdit("remove", "Close a port in a zone.");
