// The trial of a program: it shows that it runs on this host and can read what the minion would, changing nothing.
//
// Contract 1, which every version must keep answering: `PROGRAM upgrade-guard trial`, with a `TrialRequest` as its
// hand-over note, prints a `TrialAnswer` as JSON and exits with 0, or says why not on stderr.
import { limits } from "../../config/limits.ts";
import type { MinionConfig } from "../../config/minion.ts";
import { VERSION } from "../../config/version.ts";
import { collectGrains } from "../../host/grains/index.ts";
import { environmentWith } from "../../host/hand-over.ts";
import { zmq } from "../../host/native/load.ts";
import { journalFolder } from "../../jobs/files.ts";
import { checkJournal } from "../../jobs/journal.ts";
import { Failure, messageOf } from "../../value/failure.ts";
import { readKeyPair, readPinnedKey } from "../../wire/link-keys.ts";
import { endingOf, Tail } from "./ending.ts";

const CONTRACT = 1;

export interface TrialRequest {
  readonly contract: number;
  /** What follows `saltbox minion` on the daemon's command line. */
  readonly flags: readonly string[];
}

export interface TrialAnswer {
  readonly contract: number;
  readonly version: string;
  readonly sockDir: string;
  readonly dataDir: string;
}

/** A failure's message starts with `lead`. */
export async function tryProgram(path: string, flags: readonly string[], lead: string): Promise<TrialAnswer> {
  const env = environmentWith({ contract: CONTRACT, flags } satisfies TrialRequest);
  let child: Bun.Subprocess<"ignore", "pipe", "pipe">;
  try {
    child = Bun.spawn([path, "upgrade-guard", "trial"], { argv0: "saltbox", env, stdio: ["ignore", "pipe", "pipe"] });
  } catch (error) {
    throw new Failure(`${lead}: it cannot be run (${messageOf(error)}).`);
  }
  const [stdout, stderr] = [new Tail(child.stdout), new Tail(child.stderr)];
  const late = Promise.withResolvers<undefined>();
  const timer = setTimeout(late.resolve, limits.upgradeTrialMsMax);
  const ended = await Promise.race([Promise.all([child.exited, stdout.ended, stderr.ended]), late.promise]);
  clearTimeout(timer);
  if (!ended) {
    child.kill("SIGKILL");
    throw new Failure(`${lead}: it did not finish within ${limits.upgradeTrialMsMax / 1000} s.`);
  }
  if (child.exitCode !== 0) throw new Failure(`${lead}: it ${endingOf(child)}.${stderr.quoted}`);
  const answer = parseAnswer(stdout.text);
  if (answer?.contract === CONTRACT && typeof answer.version === "string") return answer;
  throw new Failure(`${lead}: it did not answer as saltbox does.${stdout.quoted}`);
}

function parseAnswer(text: string): TrialAnswer | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export async function standTrial(
  { contract, flags }: TrialRequest,
  configFor: (flags: readonly string[]) => MinionConfig,
): Promise<TrialAnswer> {
  if (contract !== CONTRACT)
    throw new Failure(`The trial is of contract ${contract}, from a newer saltbox; this one knows ${CONTRACT}.`);
  const config = configFor(flags);
  zmq();
  collectGrains(config);
  readKeyPair(config.pki_dir);
  readPinnedKey(config.pki_dir);
  await checkJournal(journalFolder(config.data_dir));
  return { contract, version: VERSION, sockDir: config.sock_dir, dataDir: config.data_dir };
}
