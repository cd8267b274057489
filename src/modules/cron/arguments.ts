// The arguments that describe a cron job. None of them can add a line or a field of its own to a crontab.
import { arg } from "../../value/arg.ts";
import { IDENTIFIER_MARK, TIME_FIELDS, type TimeField } from "./crontab.ts";

function fitting(doc: string, expects: string, pattern: RegExp, tidy = (text: string) => text.trim()) {
  const { convert } = arg.string(doc).parts;
  return arg.custom(doc, expects, (value) => {
    const given = convert(value);
    const text = given === undefined ? undefined : tidy(given);
    return text !== undefined && pattern.test(text) && !text.includes(IDENTIFIER_MARK) ? text : undefined;
  });
}

export const oneLine = (doc: string) => fitting(doc, "one line of text", /^[^\r\n\0]+$/);

const timeField = (what: string) =>
  fitting(
    `The ${what}, as cron writes it. \`random\` chooses one once, and \`LOW:HIGH\` one in that range.`,
    "one field of a crontab, such as 5, */10, 1-5 or random",
    /^[\w*,/~:-]+$/,
    (text) => text.trim().toLowerCase(),
  );

export const timeArgs = {
  minute: timeField("minute"),
  hour: timeField("hour"),
  daymonth: timeField("day of the month"),
  month: timeField("month"),
  dayweek: timeField("day of the week"),
};

export const timesOf = <T>(args: Record<TimeField, T>): T[] => TIME_FIELDS.map((field) => args[field]);

export const user = arg.string("Whose crontab.");
export const special = fitting("A time such as `@reboot` or `@daily`.", "a word that starts with @", /^@\w+$/);
export const identifier = oneLine("What the job is known by, so that its command can change.");
export const variableName = fitting("The variable.", "a name without spaces or =", /^[A-Za-z_][^\s=\0]*$/);
export const variableValue = fitting("Its value.", "one line of text", /^[^\r\n\0]*$/).default("");

export const remarkArgs = {
  commented: arg.boolean("Keep the job in the crontab, but switched off.").default(false),
  comment: fitting("A comment to put above the job.", "text", /^[^\r\0]*$/, (text) => text).optional(),
};

/** False stands for the command itself, and None for no identifier at all. */
export const stateIdentifier = arg
  .custom<string | false | null>(
    "What the job is known by, so that its command can change. By default, the command.",
    "one line of text",
    (value) => (value === false ? false : value === null || value === "" ? null : identifier.parts.convert(value)),
  )
  .default(false);
