// Sends one message by SMTP.
import { readFileSync } from "node:fs";
import MimeNode from "nodemailer/lib/mime-node";
import SMTPConnection from "nodemailer/lib/smtp-connection";
import type { MinionConfig } from "../config/minion.ts";
import { trustedBundle } from "../host/http.ts";
import { errorCode, Failure, messageOf } from "../value/failure.ts";
import type { MailSettings } from "./highstate.ts";

const SMTP_PORT = 25;
const IMPLICIT_TLS_PORT = 465;

interface Mail {
  readonly subject: string;
  readonly text: string;
  readonly isHtml: boolean;
}

function serverOf({ smtp_server = "", smtp_port }: MailSettings): { host: string; port: number } {
  const [, name, address, port] = /^(?:([\w.-]+)|\[([\da-fA-F:.]+)\])(?::(\d+))?$/.exec(smtp_server) ?? [];
  const host = name ?? address;
  if (!host) throw new Failure("'highstate.smtp_server' must be set to a host, host:port or [address]:port.");
  return { host, port: Number(port ?? smtp_port ?? SMTP_PORT) };
}

function composed({ subject, text, isHtml }: Mail, { smtp_sender, smtp_recipients }: MailSettings) {
  if ([smtp_sender, ...smtp_recipients].some((address) => /\p{Cc}/u.test(address.trim())))
    throw new Failure("A mail address holds a line break or another control character.");
  return new MimeNode(`text/${isHtml ? "html" : "plain"}; charset=utf-8`, { newline: "windows" })
    .setHeader({ from: smtp_sender, to: smtp_recipients.join(", "), "auto-submitted": "auto-generated" })
    .setHeader("subject", subject.replace(/\p{Cc}+/gu, " "))
    .setContent(text);
}

export async function sendMail(mail: Mail, settings: MailSettings, config: MinionConfig): Promise<void> {
  const { smtp_username: user, smtp_password: pass, smtp_tls = user !== undefined } = settings;
  const { host, port } = serverOf(settings);
  const message = composed(mail, settings);
  const { from, to } = message.getEnvelope();
  if (to.length === 0) throw new Failure("'highstate.smtp_recipients' must name at least one address.");
  const content = await message.build();
  const secure = port === IMPLICIT_TLS_PORT;
  const bundle = smtp_tls || secure ? (settings.smtp_ca_bundle ?? trustedBundle(config)) : undefined;
  const tls = { rejectUnauthorized: true, ca: bundle && readFileSync(bundle, "utf8") };
  const connection = new SMTPConnection({ host, port, secure, requireTLS: smtp_tls, ignoreTLS: !smtp_tls, tls });
  const { promise, resolve, reject } = Promise.withResolvers<readonly string[]>();
  const send = () =>
    connection.send({ from, to }, content, (error, info) => (error ? reject(error) : resolve(info.rejected)));
  connection.on("error", reject);
  connection.connect((error) => {
    if (error) reject(error);
    else if (user === undefined) send();
    else connection.login({ user, pass }, (refusal) => (refusal ? reject(refusal) : send()));
  });
  const refused = await promise.catch((error) => {
    connection.close();
    throw new Failure(`Cannot send mail through ${host}:${port}: ${reasonOf(error)}`);
  });
  connection.quit();
  if (refused.length > 0) throw new Failure(`${host}:${port} took the mail, but not for ${refused.join(", ")}.`);
}

/** A server's refusal of a login may quote what it was sent. */
const reasonOf = (error: unknown): string =>
  errorCode(error) === "EAUTH" ? "it refused the user name or the password." : messageOf(error);
