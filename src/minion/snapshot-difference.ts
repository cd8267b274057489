// What differs between two masters' answers to one request. Permissions, empty folders and `.git` do not count.
import { isInGitFolder } from "../files/url.ts";
import { decode, decodeDict } from "../value/codec.ts";
import { str } from "../value/repr.ts";
import { asDict, equals, itemsOf, type Value } from "../value/value.ts";

const listIn = (value: Value | undefined): readonly Value[] => itemsOf(value) ?? [];

export function differenceIn(
  operation: string,
  request: Uint8Array,
  firstAnswer: Uint8Array,
  secondAnswer: Uint8Array,
): string | undefined {
  if (Buffer.compare(firstAnswer, secondAnswer) === 0) return undefined;
  const [first, second] = [decode(firstAnswer), decode(secondAnswer)];
  const asked = decodeDict(request);
  const named = (path: Value | undefined) =>
    path === undefined ? undefined : `'${str(path)}' in environment '${str(asked.get("saltenv") ?? null)}'`;
  const hashAt = (found: Value, index: number) => listIn(listIn(found)[index])[0];
  const filesIn = (listing: Value) => new Set(listIn(asDict(listing).get("files")).map(str));
  switch (operation) {
    case "files.find":
      return named(listIn(asked.get("paths")).find((_, index) => hashAt(first, index) !== hashAt(second, index)));
    case "files.list":
      return named([...filesIn(first).symmetricDifference(filesIn(second))].find((path) => !isInGitFolder(path)));
    case "files.environments":
      return "the list of file environments";
    case "config.state": {
      const [own, others] = [first, second].map((answer) => asDict(answer).get("options") ?? null);
      return equals(own ?? null, others ?? null) ? undefined : "a setting for state runs";
    }
    default:
      return equals(first, second) ? undefined : "the pillar";
  }
}
