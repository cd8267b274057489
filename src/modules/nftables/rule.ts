// A rule in nft's words, from the arguments that Salt borrowed from iptables.
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { itemsOf } from "../../value/value.ts";
import { ruleText } from "./ruleset.ts";

const part = (doc: string) =>
  arg
    .custom(doc, "text with no semicolon, hash sign or line break", (value) =>
      value === null ? undefined : ruleText((itemsOf(value) ?? [value]).map(str).join(", ")),
    )
    .optional();

export const ruleArgs = {
  if: part("The interface that the packet came in by."),
  of: part("The interface that it leaves by."),
  proto: part("The protocol."),
  match: arg.value("An iptables module. nftables needs none, so any is accepted.").optional(),
  connstate: part("Connection states."),
  "icmp-type": part("ICMP types."),
  pkttype: part("Packet types."),
  counter: arg.value("Count the packets.").optional(),
  saddr: part("The source address."),
  source: part("The same as saddr."),
  daddr: part("The destination address."),
  destination: part("The same as daddr."),
  dport: part("Destination ports, or a range."),
  dports: part("The same as dport."),
  sport: part("Source ports, or a range."),
  sports: part("The same as sport."),
  jump: part("The verdict or statement, such as accept, or `jump CHAIN`."),
  j: part("The same as jump."),
  target: part("The same as jump."),
  "redirect-to": part("The port to redirect to."),
  "to-port": part("The same as redirect-to."),
  "to-source": part("What follows `snat`."),
  "to-destination": part("What follows `dnat`."),
  "reject-with": part("The answer with which to reject."),
};

export function buildRule(family: string, args: ArgValues<typeof ruleArgs>): string {
  const { proto } = args;
  const dport = args.dport ?? args.dports;
  const sport = args.sport ?? args.sports;
  if (proto === undefined && (dport ?? sport) !== undefined) throw new Failure("A rule with ports needs `proto`.");
  const said = (value: string | undefined, words: (value: string) => string) =>
    value === undefined ? [] : [words(value)];
  // A table for both families needs to be told which one an address is of.
  const layerOf = (address: string) =>
    family === "ip" || family === "ip6" ? family : address.includes(":") ? "ip6" : "ip";
  const impliesProtocol = (dport ?? sport ?? args["icmp-type"]) !== undefined;
  const verdict = args.target ?? args.jump ?? args.j;
  const rejection = args["reject-with"];
  const rule = [
    said(args.if, (name) => `meta iifname ${name}`),
    said(args.of, (name) => `meta oifname ${name}`),
    said(impliesProtocol ? undefined : proto, (name) => `meta l4proto ${name}`),
    said(args.connstate?.toLowerCase(), (states) => `ct state { ${states} }`),
    said(args["icmp-type"], (types) => `icmp type { ${types} }`),
    said(args.pkttype, (types) => `meta pkttype { ${types} }`),
    args.counter === undefined || args.counter === false ? [] : "counter",
    said(args.saddr ?? args.source, (address) => `${layerOf(address)} saddr ${address}`),
    said(args.daddr ?? args.destination, (address) => `${layerOf(address)} daddr ${address}`),
    said(dport, (ports) => `${proto} dport { ${ports.replaceAll(":", "-")} }`),
    said(sport, (ports) => `${proto} sport { ${ports.replaceAll(":", "-")} }`),
    verdict === "reject" && rejection !== undefined ? [] : (verdict ?? []),
    said(args["redirect-to"] ?? args["to-port"], (port) => `redirect to ${port}`),
    args["to-source"] ?? [],
    args["to-destination"] ?? [],
    said(rejection, (answer) => `reject with ${answer}`),
  ].flat();
  if (rule.length === 0) throw new Failure("The rule is empty. Give it at least a `jump`.");
  return rule.join(" ");
}
