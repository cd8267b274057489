// firewalld's permanent configuration, through firewall-cmd.
import { query, runTool } from "../../host/query.ts";
import { Failure, Missing } from "../../value/failure.ts";

const STATUS_NOT_RUNNING = 252;

export const command = (...options: readonly string[]): string[] => ["firewall-cmd", ...options];

/** A question whose answer is its exit status: 0 for yes and 1 for no. Any other is a failure. */
export function ask(...options: readonly string[]): { isYes: boolean; text: string } {
  const { retcode, stdout, stderr } = query(command(...options));
  if (retcode === STATUS_NOT_RUNNING || /DBUS_ERROR/.test(stdout + stderr))
    throw new Missing("firewalld is not running.");
  if (retcode > 1) throw new Failure(`firewall-cmd exited with ${retcode}: ${stderr || stdout}`);
  return { isYes: retcode === 0, text: stdout };
}

export const names = (...options: readonly string[]): string[] =>
  ask(...options)
    .text.split(/\s+/)
    .filter((name) => name !== "");

export const reload = (): string => runTool(command("--reload")).stdout;

/** A kind of list that a zone or a service has. `option` is firewall-cmd's word for one member. */
export interface Members {
  readonly option: string;
  readonly wanted: readonly string[];
  readonly prunes: boolean;
}

export interface Difference {
  readonly before: readonly string[];
  readonly added: readonly string[];
  readonly removed: readonly string[];
}

/** firewalld rewords a rich rule when it stores it, so it is asked about each one that is not there letter for letter. */
export function difference(owner: readonly string[], exists: boolean, { option, wanted, prunes }: Members): Difference {
  if (!exists || (wanted.length === 0 && !prunes)) return { before: [], added: wanted, removed: [] };
  const verb = owner.some((word) => word.startsWith("--service=")) ? "get" : "list";
  const listing = ask(...owner, `--${verb}-${option}s`).text;
  const before = listing.split(option === "rich-rule" ? "\n" : /\s+/).filter((member) => member !== "");
  const added = wanted.filter(
    (member) => !before.includes(member) && !ask(...owner, `--query-${option}=${member}`).isYes,
  );
  const kept = new Set(wanted.map(wordsOf));
  return { before, added, removed: prunes ? before.filter((member) => !kept.has(wordsOf(member))) : [] };
}

const wordsOf = (member: string): string => member.replace(/["']/g, "").split(/\s+/).sort().join(" ");

/** From Salt's `SOURCE_PORT:DESTINATION_PORT:PROTOCOL[:ADDRESS]`. */
export function forwardPort(text: string): string {
  const [, port, toPort, protocol, address = ""] = /^([\d-]+):([\d-]*):(\w+)(?::(.*))?$/.exec(text) ?? [];
  if (!port) throw new Failure(`'${text}' is not a forwarding, such as 22:2222:tcp or 80:80:tcp:192.0.2.1.`);
  return `port=${port}:proto=${protocol}:toport=${toPort}:toaddr=${address}`;
}
