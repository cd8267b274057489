// What the two commands tell the operator.
import type { Manifest } from "./archive.ts";
import type { Restored } from "./restore.ts";

export const describeBackup = ({ host, taken_at, saltbox, fingerprint, accepted_keys, jobs }: Manifest): string =>
  `  Taken:          ${taken_at} on ${host}, by saltbox ${saltbox}
  Fingerprint:    ${fingerprint}
  Accepted keys:  ${accepted_keys}
  Jobs:           ${jobs}
`;

export function describeRestore({ manifest, withdrawn: { jobs, events, tokens, logins }, setAside }: Restored): string {
  const lines = [
    jobs > 0 && `Unfinished jobs, which may have run since and are not sent again: ${jobs}.`,
    events > 0 && `Events that waited for the reactor, and were dropped: ${events}.`,
    tokens > 0 && `Join tokens, which may have been used since and were revoked: ${tokens}.`,
    logins > 0 && `Logins and API tokens, which may have been revoked since and were removed: ${logins}.`,
    setAside.length > 0 && `The old files are kept in ${setAside.join(" and ")}.`,
    "A key that was deleted or rejected since the backup is accepted again. Check 'saltbox key -L', then start the master.",
  ];
  return `${describeBackup(manifest)}${lines.filter(Boolean).join("\n")}\n`;
}
