// nftables, iptables and firewalld, in the network namespace of a throwaway root.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { ROOT_START_MS, rootObstacle, ThrowawayRoot } from "../support/root.ts";
import { expectConvergence, expectRefusal } from "./convergence.ts";

describe.skipIf(Boolean(rootObstacle))(`firewalls (${rootObstacle ?? "in a throwaway root"})`, () => {
  let root: ThrowawayRoot;
  beforeAll(async () => {
    const packages = ["nftables", "iptables", "firewalld"];
    root = await ThrowawayRoot.start({ packages, setup: "systemctl disable firewalld", boot: true });
  }, ROOT_START_MS);
  afterAll(() => root?.[Symbol.asyncDispose]());

  const nftRules = { observe: () => root.sh("nft --stateless list ruleset") };
  const ipRules = { observe: () => root.sh("iptables -S") };

  test("nftables keeps tables, chains, policies and rules, however nft rewords them", () => {
    const input = { name: "ssh", family: "inet", table: "wall", chain: "input" };
    const ssh = {
      ...input,
      match: "state",
      connstate: "NEW",
      proto: "tcp",
      dport: "ssh",
      source: "192.0.2.1/32",
      jump: "accept",
    };
    expectRefusal(root, "nftables.append", ssh, "There is no chain inet wall input");
    expectConvergence(root, "nftables.table_present", { name: "wall", family: "inet" }, nftRules);
    const hook = { table_type: "filter", hook: "input", priority: 0 };
    expectConvergence(
      root,
      "nftables.chain_present",
      { name: "input", table: "wall", family: "inet", ...hook },
      nftRules,
    );
    expectConvergence(root, "nftables.append", { ...ssh, save: true }, nftRules);
    expectConvergence(root, "nftables.insert", { ...input, if: "lo", counter: true, jump: "accept" }, nftRules);
    expectConvergence(root, "nftables.append", { ...input, proto: "udp", jump: "drop" }, nftRules);
    expectConvergence(root, "nftables.set_policy", { ...input, policy: "DROP" }, nftRules);
    expect(root.sh("nft -s list chain inet wall input").split(/\n\s*/).slice(2, -2)).toEqual([
      "type filter hook input priority filter; policy drop;",
      'iifname "lo" counter accept',
      "ct state new ip saddr 192.0.2.1 tcp dport 22 accept",
      "meta l4proto udp drop",
    ]);
    expect(root.sh("nft --check -f /etc/nftables; cat /etc/nftables")).toContain("dport 22");
    expect(root.call("nftables.check", ["wall", "input", "meta l4proto 17 drop", "inet"])).toMatchObject({
      result: true,
    });
    expect(root.call("nftables.get_policy", ["wall", "input", "inet"])).toBe("drop");

    expectConvergence(root, "nftables.delete", ssh, nftRules);
    expect(root.state("nftables.flush", input)).toMatchObject({ result: true, changes: { locale: "ssh" } });
    expect(nftRules.observe()).not.toContain("accept");
    expectConvergence(root, "nftables.chain_absent", { name: "input", table: "wall", family: "inet" }, nftRules);
    expectConvergence(root, "nftables.table_absent", { name: "wall", family: "inet" }, nftRules);
  });

  test.each(["a; flush ruleset", "a\nflush ruleset", "-f", "$(a)"])("nftables refuses %j as a name", (name) => {
    expectRefusal(root, "nftables.table_present", { name }, "must be a name");
  });

  test("a value cannot add a command to an nftables rule", () => {
    expectRefusal(
      root,
      "nftables.append",
      { name: "x", chain: "input", jump: "accept; flush ruleset" },
      "no semicolon",
    );
  });

  test("iptables keeps chains, policies and rules, and saves them", () => {
    const comment = '-F; $(touch /marker) "x"';
    const web = {
      name: "web",
      chain: "WEB",
      proto: "tcp",
      dports: [80, 443],
      connstate: "NEW",
      source: "!192.0.2.0/24",
      comment,
      jump: "ACCEPT",
    };
    expectConvergence(root, "iptables.chain_present", { name: "WEB" }, ipRules);
    expectConvergence(root, "iptables.append", { ...web, save: true }, ipRules);
    const resets = { protocol: "tcp", "tcp-flags": "SYN,ACK SYN", jump: "REJECT", "reject-with": "tcp-reset" };
    expectConvergence(root, "iptables.insert", { name: "first", chain: "WEB", position: 1, ...resets }, ipRules);
    expectConvergence(root, "iptables.set_policy", { name: "policy", chain: "FORWARD", policy: "DROP" }, ipRules);
    expect(root.sh("iptables -S WEB; test ! -e /marker").split("\n").slice(1)).toEqual([
      "-A WEB -p tcp -m tcp --tcp-flags SYN,ACK SYN -j REJECT --reject-with tcp-reset",
      `-A WEB ! -s 192.0.2.0/24 -p tcp -m state --state NEW -m multiport --dports 80,443 -m comment --comment ${JSON.stringify(comment)} -j ACCEPT`,
    ]);

    expect(root.state("iptables.append", { ...web, save: true })).toMatchObject({ result: true, changes: {} });
    expect(root.sh("cat /etc/iptables/rules.v4")).toContain("tcp-reset");
    expect(root.call("iptables.check", ["filter", "WEB", "-p udp -j DROP"])).toBe(false);
    expectRefusal(root, "iptables.append", { ...web, dports: "http-ish" }, "iptables refuses the rule");
    expectRefusal(root, "iptables.chain_present", { name: "-F" }, "starts with a dash");
    expectConvergence(root, "iptables.delete", web, ipRules);
    expect(root.state("iptables.flush", { name: "all" })).toMatchObject({ result: true, changes: { locale: "all" } });
    expectConvergence(root, "iptables.chain_absent", { name: "WEB" }, ipRules);
  });

  test("SELinux's mode is set now and for the next boot, with stubs for its tools", () => {
    root.write("/usr/local/bin/getenforce", "#!/bin/sh\ncat /etc/selinux/now", 0o755);
    root.write("/usr/local/bin/setenforce", '#!/bin/sh\necho "$1" >/etc/selinux/now', 0o755);
    root.write("/etc/selinux/now", "Permissive\n");
    root.write("/etc/selinux/config", "SELINUX=permissive\nSELINUXTYPE=targeted\n");
    expectConvergence(root, "selinux.mode", { name: "enforcing" });
    expect(root.sh("cat /etc/selinux/now /etc/selinux/config")).toBe(
      "Enforcing\nSELINUX=enforcing\nSELINUXTYPE=targeted",
    );
  });

  test("firewalld keeps a service and a zone, and prunes on request", () => {
    expectRefusal(root, "firewalld.present", { name: "shop" }, "firewalld is not running");
    root.sh("systemctl start firewalld");
    expectConvergence(root, "firewalld.service", { name: "till", ports: ["8080/tcp"] });
    const zone = {
      name: "shop",
      services: ["till"],
      port_fwd: ["81:80:tcp"],
      rich_rules: ["rule family=ipv4 source address=192.0.2.1 drop"],
    };
    expectConvergence(root, "firewalld.present", { ...zone, default: true });
    root.sh("firewall-cmd --permanent --zone=shop --add-service=ssh");
    const { changes } = root.state("firewalld.present", { ...zone, prune_services: true, prune_rich_rules: true });
    expect(changes).toEqual({ services: { old: ["ssh", "till"], new: ["till"] } });
    expect(root.call("firewalld.list_services", [], { permanent: false })).toEqual(["till"]);
  });
});
