// Giving the host another name.
import { hostname as currentName } from "node:os";
import { defineFunction } from "../../declare/function.ts";
import { entryAt } from "../../host/entry.ts";
import { runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { openOrStart } from "../file/edit/editable.ts";
import { save } from "../file/edit/save.ts";
import { openHosts } from "../hosts/table.ts";

/** The kernel takes 64 characters. */
const HOST_NAME = /^\w[\w.-]{0,63}$/;

/** Comments and the layout stay. So does `localhost`, which a host with no name of its own still needs. */
const withNameReplaced = (hosts: string, old: string, name: string): string =>
  hosts.replace(/#.*|(?<=[ \t])[^\s#]+/g, (word) => (word === old && !/^localhost\b/.test(old) ? name : word));

export const mod_hostname = defineFunction({
  doc: "Rename the host, now and for later boots, and replace its old name in the hosts file. The minion's id stays.",
  example: "web2.example.com",
  args: {
    hostname: arg.custom("The new name.", "up to 64 letters, digits, dots and dashes", (value) =>
      typeof value === "string" && HOST_NAME.test(value) ? value : undefined,
    ),
  },
  run({ hostname }, context) {
    const old = currentName();
    const hosts = openHosts(context);
    runTool(entryAt("/run/systemd/system") ? ["hostnamectl", "set-hostname", hostname] : ["hostname", hostname]);
    save(openOrStart("/etc/hostname"), `${hostname}\n`, context);
    save(hosts, withNameReplaced(hosts.text, old, hostname), context);
    const redHat = entryAt("/etc/sysconfig/network")?.kind === "file" && openOrStart("/etc/sysconfig/network");
    if (redHat) save(redHat, redHat.text.replace(/(?<=^HOSTNAME=["']?)[\w.-]+/m, hostname), context);
    return true;
  },
});
