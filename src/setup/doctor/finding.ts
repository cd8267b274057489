// What a check finds, and how any check is kept from hanging or ending the examination.

import { limits } from "../../config/limits.ts";
import { within } from "../../host/clock.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";

export interface Finding {
  /** `skipped`: it does not apply, or depends on a check that failed. */
  readonly status: "ok" | "skipped" | "warning" | "fault";
  readonly detail: string;
  readonly remedy?: string;
}

/** By the name of the check, in the order to show them. */
export type Findings = Record<string, Finding>;

export const ok = (detail: string): Finding => ({ status: "ok", detail });
export const skipped = (detail: string): Finding => ({ status: "skipped", detail });
export const warning = (detail: string, remedy: string): Finding => ({ status: "warning", detail, remedy });
export const fault = (detail: string, remedy: string): Finding => ({ status: "fault", detail, remedy });

/** A Failure's message gives the cause in its first sentence, and as a rule the remedy after it. */
export function faultFrom(error: unknown, otherRemedy: string): Finding {
  if (!(error instanceof Failure) && !errorCode(error)) throw error;
  const [, detail, remedy] = /^([^\n]*?\.) ([A-Z][^\n]*)$/.exec(messageOf(error)) ?? [];
  return detail && remedy ? fault(detail, remedy) : fault(messageOf(error), otherRemedy);
}

/** Several troubles as one finding, with the worst status among them. */
export function together(troubles: readonly (Finding | undefined)[], otherwise: Finding): Finding {
  const found = troubles.filter((trouble) => trouble !== undefined);
  if (found.length === 0) return otherwise;
  const joined = (part: "detail" | "remedy") => [...new Set(found.map((trouble) => trouble[part]))].join("\n");
  return (found.some(({ status }) => status === "fault") ? fault : warning)(joined("detail"), joined("remedy"));
}

/** Work that is late is left behind, and ends with the command. */
export const inTime = <Result>(what: string, work: Promise<Result>): Promise<Result> =>
  within(limits.doctorWaitMs, work, () => {
    throw new Failure(`${what} gave no answer within ${limits.doctorWaitMs / 1000} s.`);
  });
