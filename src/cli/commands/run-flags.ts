// The flags of `saltbox run`.
import { masterKeys } from "../../config/master.ts";
import { BATCH_SIZES, isBatchSizes } from "../../master/jobs/batch.ts";
import { arg } from "../../value/arg.ts";
import { isJid } from "../../value/jid.ts";
import { flag, flagGroup } from "../flags.ts";
import { returnFlag } from "../return-flag.ts";
import { configFlags, loggingFlags, outputFlags, pathArg } from "../shared-flags.ts";
import { targetFlags } from "../target-flags.ts";

const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Milliseconds from `90`, `90s`, `1.5h` or `1h30m`. */
export const durationArg = (doc: string, daysMax = 30) =>
  arg.custom(doc, `a time above zero and up to ${daysMax}d, such as 90s, 15m, 2h or 1d`, (value) => {
    const text = String(value).replace(/\d$/, "$&s");
    if (!/^(?:\d+(?:\.\d+)?[smhd])+$/.test(text)) return undefined;
    const parts = [...text.matchAll(/([\d.]+)([smhd])/g)];
    const total = parts.reduce((sum, [, count, unit = "s"]) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
    return total > 0 && total <= daysMax * (UNIT_MS.d ?? 0) ? total : undefined;
  });

const jidArg = (doc: string) =>
  arg.custom(doc, "a jid of 20 digits", (value) => (isJid(String(value)) ? String(value) : undefined));

const batchArg = (doc: string) =>
  arg.custom(doc, BATCH_SIZES, (value) => (isBatchSizes(String(value)) ? String(value) : undefined));

const NO_PYTHON = "saltbox loads no Python modules.";

const textArg = (doc: string) => arg.string(doc).optional();

export const remoteFlags = flagGroup("Another host's master", {
  url: flag.value("--url=URL", textArg("The address of the master's HTTP API; without -c, by default $SALTBOX_URL.")),
  tokenFile: flag.value("--token-file=FILE", pathArg("A file that holds the token, in place of $SALTBOX_TOKEN.")),
  caFile: flag.value(
    "--ca-file=FILE",
    pathArg("The authority of the master's certificate; by default $SALTBOX_CA_FILE, or else the usual ones."),
  ),
  allowHttp: flag.switch("--allow-http", "Allow plain HTTP beyond loopback, where others can read the token."),
  eauth: flag.value("-a, --auth, --eauth, --external-auth=NAME", textArg("Log in this way, such as pam.")),
  username: flag.value("--username=NAME", textArg("With -a. It is asked for if it is left out.")),
  password: flag.value("--password=TEXT", textArg("With -a. It is asked for if it is left out, which is safer.")),
  makeToken: flag.switch("-T, --make-token", "With -a: keep the login, for later commands to the same URL."),
});

export const runFlags = {
  timeout: flag.value("-t, --timeout=SECONDS", masterKeys.timeout).sets("timeout"),
  async: flag.switch("--async", "Print the jid and leave at once."),
  deliverWithin: flag.value(
    "--deliver-within=TIME",
    durationArg("Keep the job this long for hosts that are away.").optional(),
  ),
  retry: flag.value("--retry=JID", jidArg("Run that job again on the hosts where it did not succeed.").optional()),
  follow: flag.switch("--follow", "Show command output and finished states on stderr as they happen."),
  previewTarget: flag.switch("--preview-target", "List the hosts that the target matches, and run nothing."),
  doc: flag.switch("-d, --doc, --documentation", "Print the documentation of a function or module."),
  noParse: flag.values("--no-parse=NAME,...", arg.string("Keyword arguments whose values stay text.")),
  argsSeparator: flag.value(
    "--args-separator=TEXT",
    arg
      .custom("What parts the arguments of several functions.", "some text", (value) => String(value) || undefined)
      .default(","),
  ),
  metadata: flag.value("--metadata=YAML", arg.string("Data of your own to store with the job.").optional()),
  ...flagGroup("Batches", {
    batch: flag.value(
      "-b, --batch, --batch-size=SIZE",
      batchArg("Run on this many hosts at a time: 5, 10%, or growing waves such as 1,10%,50%.").optional(),
    ),
    batchWait: flag.value(
      "--batch-wait=SECONDS",
      arg.number("Pause before a finished host's place is taken.").optional(),
    ),
    failhard: flag.switch("--failhard", "Start no further host after one has failed."),
    maxFailures: flag.value(
      "--max-failures=N",
      arg.integer("Start no further host after N have failed.", 1).optional(),
    ),
    subset: flag.value("--subset=N", arg.integer("Run on N of the hosts, picked at random.", 1).optional()),
    batchSafeLimit: flag.value(
      "--batch-safe-limit=N",
      arg.integer("Use a batch if N or more hosts match.", 0).default(0),
    ),
    batchSafeSize: flag.value("--batch-safe-size=SIZE", batchArg("The size of that batch.").default("8")),
  }),
  ...targetFlags,
  ...flagGroup("Report", {
    static: flag.switch("-s, --static", "Print one document when all hosts are done."),
    verbose: flag.switch("-v, --verbose", "Print the jid first, and name hosts in the summary."),
    showJid: flag.switch("--show-jid", masterKeys.show_jid.parts.doc).sets("show_jid"),
    summary: flag.switch("--summary", masterKeys.cli_summary.parts.doc).sets("cli_summary"),
    stateSummary: flag.switch(
      "--state-summary",
      "After a state run, group the hosts with the same changes and failures.",
    ),
    hideTimeout: flag.switch("--hide-timeout", "Print nothing for hosts that gave no return."),
    progress: flag.switch("-p, --progress", "Show the progress line even if stderr is no terminal."),
  }),
  ...flagGroup("Returners", {
    returner: returnFlag,
    returnConfig: flag.value(
      "--return_config=NAME",
      arg.string("Prefer the returners' settings that start with this name.").optional(),
    ),
    returnKwargs: flag.value(
      "--return_kwargs=YAML",
      arg.string("A mapping of settings that beat all others.").optional(),
    ),
  }),
  argsStdin: flag.unsupported("--args-stdin", "Pass the arguments with xargs."),
  configDump: flag.unsupported("--config-dump", "The settings are those in the configuration folder."),
  moduleExecutors: flag.unsupported("--module-executors=LIST", NO_PYTHON),
  executorOpts: flag.unsupported("--executor-opts=YAML", NO_PYTHON),
  ...remoteFlags,
  ...outputFlags,
  ...configFlags,
  ...loggingFlags,
};
