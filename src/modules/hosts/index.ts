// Functions that read and change the hosts file, which the setting `hosts.file` names.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict } from "../../value/value.ts";
import { save } from "../file/edit/save.ts";
import {
  hostAt,
  hostNames,
  hostsOf,
  namesAt,
  openHosts,
  remark,
  rowsOf,
  withNamesAdded,
  withNamesRemoved,
  withOnlyNames,
} from "./table.ts";

const ip = arg.string("The address.");
const alias = hostNames("The name, or several.");

function edit(context: Context, change: (text: string) => string): true {
  const file = openHosts(context);
  const text = change(file.text);
  if (text !== file.text) save(file, text, context);
  return true;
}

const list_hosts = defineFunction({
  doc: "Map each address to its `aliases` and `comment`. Comment lines are listed as `comment-0` and so on.",
  args: {},
  run(_, context) {
    const listing: Dict = new Map();
    let comments = 0;
    for (const row of rowsOf(openHosts(context).text)) {
      if (typeof row === "string") listing.set(`comment-${comments++}`, [row]);
      else listing.set(row.address, dict({ aliases: row.names, comment: row.comment || undefined }));
    }
    return listing;
  },
});

const get_ip = defineFunction({
  doc: "Return the first address that has a name, or empty text.",
  example: "localhost",
  args: { host: arg.string("The name.") },
  run: ({ host }, context) => hostsOf(openHosts(context).text).find(({ names }) => names.includes(host))?.address ?? "",
});

const get_alias = defineFunction({
  doc: "Return the names of an address.",
  example: "127.0.0.1",
  args: { ip },
  run: (args, context) => namesAt(openHosts(context).text, args.ip),
});

const has_pair = defineFunction({
  doc: "Return whether an address has a name, or all of several.",
  example: "127.0.0.1 localhost",
  args: { ip, alias },
  run: (args, context) => new Set(args.alias).isSubsetOf(new Set(namesAt(openHosts(context).text, args.ip))),
});

const add_host = defineFunction({
  doc: "Add a name to an address.",
  example: "192.0.2.5 db",
  args: { ip, alias },
  run: (args, context) => edit(context, (text) => withNamesAdded(text, args.ip, args.alias)),
});

const rm_host = defineFunction({
  doc: "Take a name from an address.",
  example: "192.0.2.5 db",
  args: { ip, alias },
  run: (args, context) => edit(context, (text) => withNamesRemoved(text, args.ip, args.alias)),
});

const set_host = defineFunction({
  doc: "Replace all the names of an address. With none, the address is removed.",
  example: "192.0.2.5 'db db.example.com'",
  args: { ip, alias, comment: remark("A comment for its line.").default("") },
  run: (args, context) => edit(context, (text) => withOnlyNames(text, args.ip, args.alias, args.comment)),
});

const set_comment = defineFunction({
  doc: "Set the comment of an address. Return False if the file lacks the address.",
  example: "192.0.2.5 'the database'",
  args: { ip, comment: remark("The comment.") },
  run: (args, context) =>
    hostAt(openHosts(context).text, args.ip) !== undefined &&
    edit(context, (text) => withNamesAdded(text, args.ip, [], args.comment)),
});

export default {
  functions: { add_host, get_alias, get_ip, has_pair, list_hosts, rm_host, set_comment, set_host },
} satisfies Module;
