// Keeps the user name and password in a web address out of reports.

/** Works on any text that holds addresses. The mark is Salt's. */
export const redactCredentials = (text: string): string => text.replace(/(?<=https?:\/\/)[^/\s]*@/g, "<redacted>@");
