// The states that keep names in the hosts file, which the setting `hosts.file` names.
import type { Module } from "../../declare/module.ts";
import { defineState, type StateContext } from "../../declare/state.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict } from "../../value/value.ts";
import { inCorrectState, planEdit } from "../file/edit/save.ts";
import {
  hostAt,
  hostNames,
  hostsOf,
  namesAt,
  openHosts,
  remark,
  withNamesAdded,
  withNamesRemoved,
  withOnlyNames,
} from "../hosts/table.ts";

const name = hostNames("The host name.");
const ip = arg.strings("The address, or a list of them.");

const observe = (_: unknown, context: StateContext) => openHosts(context);

const byAddress = (addresses: readonly string[], text: string): Dict | undefined =>
  addresses.length > 0 ? new Map(addresses.map((address) => [address, [text]])) : undefined;

const present = defineState({
  doc: "Keep a name for an address in the hosts file.",
  args: {
    name,
    ip,
    comment: remark("A comment for the address's line.").default(""),
    clean: arg.boolean("Take the name from every other address.").default(false),
  },
  observe,
  plan({ name: names, ip: addresses, comment, clean }, file) {
    const shown = names.join(" ");
    const lacking = addresses.filter((address) => !names.every((one) => namesAt(file.text, address).includes(one)));
    const uncommented = addresses.filter((address) => comment && hostAt(file.text, address)?.comment !== comment);
    const others = hostsOf(file.text)
      .filter((host) => !addresses.includes(host.address) && host.names.some((one) => names.includes(one)))
      .map((host) => host.address);
    const stale = clean ? others : [];
    const added = addresses.reduce((text, address) => withNamesAdded(text, address, names, comment), file.text);
    const cleaned = stale.reduce((text, address) => withNamesRemoved(text, address, names), added);
    const plan = planEdit(file, cleaned, {
      changes: () =>
        dict({
          added: byAddress(lacking, shown),
          comment_added: byAddress(uncommented, comment),
          removed: byAddress(stale, shown),
        }),
    });
    if (clean || others.length === 0) return plan;
    return {
      ...plan,
      warnings: [`${shown} is also a name of ${others.join(", ")}. Add that to ip, or set clean: True.`],
    };
  },
});

const absent = defineState({
  doc: "Take a name from an address in the hosts file.",
  args: { name, ip },
  observe,
  plan({ name: names, ip: addresses }, file) {
    const host = names.join(" ");
    const text = addresses.reduce((rest, address) => withNamesRemoved(rest, address, names), file.text);
    return planEdit(file, text, { changes: () => dict({ host }), predicted: dict(), pendingDetail: `remove ${host}` });
  },
});

const only = defineState({
  doc: "Keep exactly these names for an address in the hosts file.",
  args: { name: arg.string("The address."), hostnames: hostNames("Its names. With none, the address is removed.") },
  observe,
  plan({ name: address, hostnames }, file) {
    const [old, fresh] = [namesAt(file.text, address).join(" "), hostnames.join(" ")];
    if (old === fresh) return inCorrectState(file);
    return planEdit(file, withOnlyNames(file.text, address, hostnames), {
      changes: () => new Map([[address, dict({ old, new: fresh })]]),
      predicted: dict(),
      pendingDetail: `${address} from "${old}" to "${fresh}"`,
    });
  },
});

export default { states: { absent, only, present } } satisfies Module;
