// A command's way to a master on another host: the address, and a token that is given, kept or logged in for.
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { isLoopback } from "../config/rest.ts";
import { writeAtomically } from "../host/atomic-file.ts";
import { ensurePrivateFolder } from "../host/private-files.ts";
import { readText } from "../host/text-file.ts";
import { errorCode, Failure, messageOf } from "../value/failure.ts";
import { MasterClient } from "../wire/master-client.ts";
import { RemoteApi } from "../wire/remote-client.ts";
import type { Access, ConnectFlags } from "./connect.ts";
import { UsageFailure } from "./flags.ts";
import { ask } from "./prompt.ts";
import { printNotice } from "./stdio.ts";

export async function reachByUrl(text: string, flags: ConnectFlags): Promise<Access> {
  const { eauth, makeToken, tokenFile } = flags;
  const base = checkedUrl(text, flags.allowHttp);
  if (eauth === undefined && (makeToken || (flags.username ?? flags.password) !== undefined))
    throw new UsageFailure("--username, --password and -T need a way of logging in, such as -a pam.");
  if (eauth !== undefined && tokenFile && !makeToken)
    throw new UsageFailure("With -a, --token-file is where -T keeps the login. Add -T, or leave one out.");
  const api = new RemoteApi(base, authorityIn(flags.caFile ?? (process.env.SALTBOX_CA_FILE || undefined)));
  const token =
    eauth === undefined
      ? knownToken(base, tokenFile)
      : await api.logIn(
          eauth,
          flags.username ?? (await ask("username", false)),
          flags.password ?? (await ask("password", true)),
        );
  if (makeToken) keepToken(token, base, tokenFile);
  const master = new MasterClient({ connect: () => api.connect(token) });
  return {
    master,
    isOwner: false,
    async [Symbol.asyncDispose]() {
      master[Symbol.dispose]();
      if (eauth !== undefined && !makeToken) await api.logOut(token);
    },
  };
}

/** It ends in a slash, and may have a proxy's path before that. */
function checkedUrl(text: string, allowsHttp: boolean): URL {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash)
    throw new UsageFailure("The URL must be like https://master:8000, with no login, query or fragment in it.");
  if (url.protocol === "http:" && !allowsHttp && !isLoopback(url.hostname.replace(/^\[|\]$/g, "")))
    throw new UsageFailure(
      `Plain HTTP would show your token to the network on the way to ${url.host}. Use https://, or give --allow-http.`,
    );
  url.pathname = url.pathname.replace(/\/*$/, "/");
  return url;
}

function readNamed(path: string, what: string): string {
  try {
    return readText(path);
  } catch (error) {
    throw error instanceof Failure ? error : new Failure(`Cannot read the ${what} ${path} (${errorCode(error)}).`);
  }
}

function authorityIn(path: string | undefined): string | undefined {
  if (path === undefined) return undefined;
  const text = readNamed(path, "CA file");
  if (!text.includes("-----BEGIN CERTIFICATE-----")) throw new Failure(`${path} holds no certificate in PEM format.`);
  return text;
}

/** One file for each URL, so that no master is sent another's token. */
const keptPath = ({ href }: URL): string =>
  join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "saltbox/tokens", encodeURIComponent(href));

function knownToken(base: URL, file: string | undefined): string {
  const given = process.env.SALTBOX_TOKEN;
  if (file === undefined && given) return checkedToken(given, "SALTBOX_TOKEN");
  const path = file ?? keptPath(base);
  if (file === undefined && !statSync(path, { throwIfNoEntry: false }))
    throw new UsageFailure("--url needs a token: set SALTBOX_TOKEN, give --token-file, or log in with -a.");
  return checkedToken(readNamed(path, "token file"), path);
}

function checkedToken(text: string, source: string): string {
  if (!/^[!-~]{1,255}$/.test(text.trim())) throw new Failure(`${source} must hold a token, and nothing else.`);
  return text.trim();
}

function keepToken(token: string, base: URL, file: string | undefined): void {
  const path = file ?? keptPath(base);
  try {
    if (file === undefined) ensurePrivateFolder(dirname(path));
    writeAtomically(path, `${token}\n`, { mode: 0o600 });
  } catch (error) {
    throw new Failure(`Cannot keep the login in ${path}: ${messageOf(error)}`, { cause: error });
  }
  if (file === undefined && process.env.SALTBOX_TOKEN)
    printNotice("The login is kept, but later commands use SALTBOX_TOKEN for as long as it is set.");
}
