// A job as both databases keep it.
import type { StoredJob } from "./records.ts";

export type JobRow = { record: string; call: Uint8Array };

export const toStoredJob = ({ record, call }: JobRow): StoredJob => ({ job: JSON.parse(record), call });
