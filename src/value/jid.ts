// Job ids: a time in UTC as 20 digits, from the year down to the microsecond, so that they sort by age.

const JID = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d{3})\d{3}$/;

/** `microseconds` (0 to 999) tells apart the jids of one millisecond. */
export const jidAt = (ms: number, microseconds = 0): string =>
  new Date(ms).toISOString().replace(/\D/g, "") + String(microseconds).padStart(3, "0");

export const isJid = (text: string): boolean => JID.test(text);

/** Milliseconds since 1970, or NaN for digits that are no time. */
export const jidTimeMs = (jid: string): number =>
  isJid(jid) ? Date.parse(jid.replace(JID, "$1-$2-$3T$4:$5:$6.$7Z")) : Number.NaN;
