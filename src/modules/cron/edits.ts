// Changes to a crontab, which the functions and the states share.
import { type Crontab, isSpecial, type Job, plainComment, TIME_FIELDS, type TimeField } from "./crontab.ts";

export interface Edit {
  /** The word that Salt's functions answer with. */
  readonly verdict: "new" | "updated" | "removed" | "present" | "absent";
  /** Undefined if nothing changes. */
  readonly crontab?: Crontab;
}

type Identity = Pick<Job, "cmd" | "identifier">;

/** What `random` chooses from. Every month has these days. */
const RANDOM_RANGES: Record<TimeField, readonly [number, number]> = {
  minute: [0, 59],
  hour: [0, 23],
  daymonth: [1, 28],
  month: [1, 12],
  dayweek: [0, 6],
};

/** A job without an identifier is known by its command, and so can be given one. */
const findJob = (jobs: readonly Job[], { cmd, identifier }: Identity): Job | undefined =>
  jobs.find((job) => identifier !== undefined && job.identifier === identifier) ??
  jobs.find((job) => job.identifier === undefined && job.cmd === cmd);

/** `random` and `LOW:HIGH` keep a choice that was made before. */
function timeFor(field: TimeField, wanted: string, present: string | undefined, random: () => number): string {
  const between = (low: number, high: number) => String(low + Math.floor(random() * (high - low + 1)));
  if (wanted === "random") return present && present !== "*" ? present : between(...RANDOM_RANGES[field]);
  if (!/^\d+:\d+$/.test(wanted)) return wanted;
  const ends = wanted.split(":").map(Number);
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  return present && Number(present) >= low && Number(present) <= high ? present : between(low, high);
}

/** A job that is given no comment keeps the one that it has. */
export function withJob(crontab: Crontab, wanted: Job, random: () => number): Edit {
  const old = findJob(crontab.jobs, wanted);
  const oldTimes = old && !isSpecial(old) ? old.when : [];
  const when = isSpecial(wanted)
    ? wanted.when
    : TIME_FIELDS.map((field, index) => timeFor(field, wanted.when[index] ?? "*", oldTimes[index], random));
  const job = { ...wanted, when, comment: wanted.comment ?? old?.comment };
  if (old && Bun.deepEquals(essenceOf(old), essenceOf(job))) return { verdict: "present" };
  const jobs = [...crontab.jobs.filter((other) => other !== old), job];
  return { verdict: old ? "updated" : "new", crontab: { ...crontab, jobs } };
}

const essenceOf = ({ when, cmd, identifier, comment = "", commented }: Job) => [
  when.join(" ").toLowerCase(),
  cmd.trim(),
  identifier,
  plainComment(comment),
  commented,
];

export function withoutJob(crontab: Crontab, identity: Identity, isCandidate: (job: Job) => boolean): Edit {
  const old = findJob(crontab.jobs.filter(isCandidate), identity);
  if (!old) return { verdict: "absent" };
  return { verdict: "removed", crontab: { ...crontab, jobs: crontab.jobs.filter((job) => job !== old) } };
}

const variablesBesides = ({ variables }: Crontab, name: string) => variables.filter((other) => other.name !== name);

export function withVariable(crontab: Crontab, name: string, value: string): Edit {
  const old = crontab.variables.findLast((other) => other.name === name);
  if (old && [value.trim(), value || '""'].includes(old.value.trim())) return { verdict: "present" };
  const variables = [...variablesBesides(crontab, name), { name, value }];
  return { verdict: old ? "updated" : "new", crontab: { ...crontab, variables } };
}

export function withoutVariable(crontab: Crontab, name: string): Edit {
  const variables = variablesBesides(crontab, name);
  if (variables.length === crontab.variables.length) return { verdict: "absent" };
  return { verdict: "removed", crontab: { ...crontab, variables } };
}
