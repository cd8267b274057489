// Sends each return to the local syslog as JSON. Bun has no local datagram sockets, so util-linux's `logger` does it.
import { limits } from "../config/limits.ts";
import { runProgram } from "../host/run.ts";
import { arg } from "../value/arg.ts";
import { Failure } from "../value/failure.ts";
import type { Dict } from "../value/value.ts";
import { defineReturner } from "./declare.ts";
import { timeoutMsOf } from "./launch.ts";
import { jsonText } from "./output.ts";

const constantsOf = (names: string): string[] => names.split(" ").map((name) => `LOG_${name}`);

const LEVELS = constantsOf("EMERG ALERT CRIT ERR WARNING NOTICE INFO DEBUG");
const FACILITIES = constantsOf(
  "KERN USER MAIL DAEMON AUTH SYSLOG LPR NEWS UUCP CRON AUTHPRIV FTP LOCAL0 LOCAL1 LOCAL2 LOCAL3 LOCAL4 LOCAL5 LOCAL6 LOCAL7",
);
/** The last three only say when to connect, which is the same for a single message. */
const OPTIONS = constantsOf("PID NDELAY ODELAY NOWAIT");

const keywordOf = (constant: string): string => constant.replace("LOG_", "").toLowerCase();

/** Cutting the text would break the JSON, so the large fields give way, with the mark that Salt's events use. */
function fitted(record: Dict): { text: string; isTrimmed: boolean } {
  const kept = new Map(record);
  let text = jsonText(kept);
  const isTrimmed = text.length > limits.syslogMessageBytesMax;
  for (const key of ["return", "fun_args", "metadata"]) {
    if (text.length > limits.syslogMessageBytesMax && kept.has(key)) text = jsonText(kept.set(key, "VALUE_TRIMMED"));
  }
  return { text, isTrimmed };
}

export default defineReturner({
  settings: {
    level: arg.oneOf("The severity.", LEVELS).default("LOG_INFO"),
    facility: arg.oneOf("The facility.", FACILITIES).default("LOG_USER"),
    tag: arg
      .custom("The program's name in the log.", "1 to 32 printable ASCII characters", (value) =>
        typeof value === "string" && /^[ -~]{1,32}$/.test(value) ? value : undefined,
      )
      .default("salt-minion"),
    options: arg.strings("Options of openlog(3).").default([]),
    socket: arg.absolutePath("The socket that syslog listens on.").default("/dev/log"),
  },
  deliver(record, { level, facility, tag, options, socket }, { config, log }) {
    const refused = options.find((option) => !OPTIONS.includes(option));
    if (refused) throw new Failure(`'syslog.options' may hold ${OPTIONS.join(", ")}, but not ${refused}.`);
    const { text, isTrimmed } = fitted(record);
    const { retcode, stderr } = runProgram(
      [
        "logger",
        `--socket=${socket}`,
        "--socket-errors=on",
        `--size=${limits.syslogMessageBytesMax + 1024}`,
        `--priority=${keywordOf(facility)}.${keywordOf(level)}`,
        `--tag=${tag}`,
        ...(options.includes("LOG_PID") ? [`--id=${process.pid}`] : []),
      ],
      { stdin: `${text}\n`, timeoutMs: timeoutMsOf(config) },
    );
    // It exits with 0 even when it could not send.
    const complaint = Buffer.from(stderr).toString().trim();
    if (retcode !== 0 || complaint) throw new Failure(complaint || `logger ended with status ${retcode}.`);
    if (isTrimmed) log.warning(`The message went without its return, to fit ${limits.syslogMessageBytesMax} bytes.`);
  },
});
