// Reports a state run, to a file or by mail.

import type { Context } from "../declare/context.ts";
import { callFunction } from "../declare/function.ts";
import { dumpYaml } from "../formats/yaml/dump.ts";
import { type ArgValues, arg } from "../value/arg.ts";
import { messageOf } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { dict, type Value } from "../value/value.ts";
import { defineReturner } from "./declare.ts";
import { htmlReport } from "./html-report.ts";
import { jsonText, replaceFile } from "./output.ts";
import { asRows, stateReport } from "./state-report.ts";

const FORMATS = {
  yaml: (sections: Value[]) => dumpYaml(sections, { flowStyle: false }),
  json: jsonText,
  html: htmlReport,
};

const mailSettings = {
  smtp_server: arg.string("The server, as `host` or `host:port`.").optional(),
  smtp_port: arg.integer("Its port.", 1, 65535).optional(),
  smtp_sender: arg.string("The sender's address.").default(""),
  smtp_recipients: arg.strings("Addresses, in a list or with commas between.").default([]),
  smtp_tls: arg.boolean("Require STARTTLS. By default, only with a user name.").optional(),
  smtp_ca_bundle: arg.string("A file of the authorities to trust.").optional(),
  smtp_username: arg.string("The user to log in as.").optional(),
  smtp_password: arg.string("That user's password.").default(""),
};

export type MailSettings = ArgValues<typeof mailSettings>;

const withGrains = (text: string, { grains }: Context): string =>
  text.replace(/\{([^{}]*)\}/g, (_, name: string) => str(grains.get(name) ?? ""));

/** A function that fails must not cost the report. */
function extraSection(fun: string, context: Context): Value {
  let result: Value;
  try {
    result = asRows(callFunction(context, fun, []));
  } catch (error) {
    context.log.warning(`The report's function ${fun} failed. The report says why.`);
    result = `ERROR: ${messageOf(error)}`;
  }
  return dict({ extra: [new Map([[fun, result]])] });
}

export default defineReturner({
  settings: {
    report_everything: arg.boolean("Report every run.").default(false),
    report_changes: arg.boolean("Report a run that changed something.").default(true),
    report_failures: arg.boolean("Report a run that failed.").default(true),
    success_function: arg.string("A function whose result heads the report of a success.").optional(),
    failure_function: arg.string("Likewise for a failure.").optional(),
    report_format: arg.oneOf("The report's format.", ["yaml", "json", "html"]).default("yaml"),
    report_delivery: arg.oneOf("Where the report goes.", ["file", "smtp"]).default("file"),
    file_output: arg.absolutePath("The file that each report replaces.").optional(),
    smtp_success_subject: arg.string("The subject for a success.").default("Installation success"),
    smtp_failure_subject: arg.string("The subject for a failure.").default("Installation failure"),
    ...mailSettings,
  },
  async deliver(record, settings, context) {
    const { log } = context;
    // A schedule that overlaps its own last run would otherwise send a mail each time.
    if (record.get("status") === "skipped") return;
    const report = stateReport(record);
    if (!report) return log.info("There is no report, since the job ran no states.");
    const { hasFailed, hasChanged, sections } = report;
    const { report_everything, report_changes, report_failures, report_format, file_output } = settings;
    if (!(report_everything || (report_changes && hasChanged) || (report_failures && hasFailed))) return;
    const text = () => {
      const fun = hasFailed ? settings.failure_function : settings.success_function;
      return FORMATS[report_format](fun ? [extraSection(fun, context), ...sections] : sections);
    };
    if (settings.report_delivery === "smtp") {
      const subject = withGrains(hasFailed ? settings.smtp_failure_subject : settings.smtp_success_subject, context);
      const { sendMail }: typeof import("./mail.ts") = require("./mail.ts");
      await sendMail({ subject, text: text(), isHtml: report_format === "html" }, settings, context.config);
    } else if (file_output) replaceFile(withGrains(file_output, context), text());
    else log.warning("The report has nowhere to go. Set highstate.file_output, or highstate.report_delivery: smtp.");
  },
});
