// Jinja's filters for URLs, HTML and XML.
import { ArgumentFailure } from "../../../value/failure.ts";
import { repr } from "../../../value/repr.ts";
import { isDict, type Value } from "../../../value/value.ts";
import type { Callable, CallContext } from "../environment.ts";
import { escapeHtml, Markup, Undefined } from "../objects.ts";
import { pairsOf } from "../python/dict.ts";
import { stripTags } from "../python/markup.ts";
import { listOf, textOf, tryIterate } from "../python/protocols.ts";
import { SPACES } from "../python/whitespace.ts";
import { asString, define } from "../signature.ts";

function percentEncoded(value: Value, inQuery: boolean): string {
  const bytes = Buffer.from(value instanceof Uint8Array ? value : Buffer.from(textOf(value)));
  return bytes
    .toString("latin1")
    .replace(inQuery ? /[^\w.~-]/g : /[^\w.~/-]/g, (character) =>
      inQuery && character === " " ? "+" : `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`,
    );
}

function urlEncode(value: Value): string {
  const pairs = isDict(value) ? pairsOf(value) : typeof value === "string" ? undefined : tryIterate(value);
  if (!pairs) return percentEncoded(value, false);
  return Array.from(pairs, (pair) => {
    const parts = listOf(pair);
    if (parts.length !== 2) throw new ArgumentFailure("It takes a string, a dict, or a list of pairs.");
    return parts.map((part) => percentEncoded(part, true)).join("=");
  }).join("&");
}

const LABEL = "[\\p{L}\\p{N}_%-]";
const HOSTS = [
  `(?:https?://|www\\.)(?:${LABEL}+\\.)*(?:[a-z]{2,63}|xn--[\\w%]{2,59})`,
  `(?:${LABEL}{2,63}\\.)+(?:com|net|int|edu|gov|org|info|mil)`,
  "https?://(?:\\d{1,3}(?:\\.\\d{1,3}){3}|\\[(?:[\\da-f]{0,4}:){2}(?:[\\da-f]{0,4}:?){1,6}\\])",
];
const WEB_ADDRESS = new RegExp(`^(?:${HOSTS.join("|")})(?::\\d{1,5})?(?:[/?#].*)?$`, "iu");
const MAIL_ADDRESS = /^.+@\w[\w.-]*\.\w+$/;
const BRACKETS = [
  ["(", ")"],
  ["&lt;", "&gt;"],
] as const;

/** Parts an escaped word from the punctuation around it. A bracket that the word opened stays with it. */
function unwrap(word: string): [before: string, core: string, after: string] {
  const [, before = "", middle = "", trail = ""] = /^((?:\(|&lt;)*)(.*?)((?:[).,]|&gt;)*)$/s.exec(word) ?? [];
  let [core, after] = [middle, trail];
  for (const [open, close] of BRACKETS) {
    const opened = core.split(open).length - 1;
    if (opened < core.split(close).length) continue;
    for (let moved = 0; moved < opened && after.includes(close); moved++) {
      const end = after.indexOf(close) + close.length;
      [core, after] = [core + after.slice(0, end), after.slice(end)];
    }
  }
  return [before, core, after];
}

interface Linking {
  readonly attributes: string;
  readonly shownMax: number | null;
  readonly schemes: readonly string[];
}

function linked(core: string, { attributes, shownMax, schemes }: Linking): string {
  if (WEB_ADDRESS.test(core)) {
    const shown = shownMax !== null && core.length > shownMax ? `${core.slice(0, shownMax)}...` : core;
    return `<a href="${/^https?:\/\//.test(core) ? "" : "https://"}${core}"${attributes}>${shown}</a>`;
  }
  const address = core.replace(/^mailto:/, "");
  if (MAIL_ADDRESS.test(address) && (address !== core || !/^www\.|^@|:/.test(core))) {
    return `<a href="mailto:${address}">${address}</a>`;
  }
  const hasScheme = schemes.some((scheme) => core !== scheme && core.startsWith(scheme));
  return hasScheme ? `<a href="${core}"${attributes}>${core}</a>` : core;
}

const markedIfEscaping = (text: string, { autoescape }: CallContext): Value => (autoescape ? new Markup(text) : text);

export const WEB_FILTERS: Readonly<Record<string, Callable>> = {
  striptags: define("value: text", stripTags),
  urlencode: define("value", urlEncode),
  urlize: define(
    "value: raw, trim_url_limit: int = None, nofollow: bool = False, target: text = None, rel: str = None, extra_schemes: list = None",
    (value, shownMax, noFollow, target, rel, extraSchemes, context) => {
      const relations = new Set(["noopener", ...(noFollow ? ["nofollow"] : []), ...(rel?.match(/\S+/g) ?? [])]);
      const attributes = ` rel="${escapeHtml([...relations].sort().join(" "))}"${target ? ` target="${escapeHtml(target)}"` : ""}`;
      const schemes = (extraSchemes ?? []).map((scheme) => asString(scheme, "each scheme"));
      const malformed = schemes.find((scheme) => !/^[\w.+-]{2,}:\/{0,2}$/.test(scheme));
      if (malformed !== undefined)
        throw new ArgumentFailure(`${repr(malformed)} is not the start of a URL, such as 'ftp://'.`);
      const text = escapeHtml(value).replace(new RegExp(`[^${SPACES}]+`, "g"), (word) => {
        const [before, core, after] = unwrap(word);
        return before + linked(core, { attributes, shownMax, schemes }) + after;
      });
      return markedIfEscaping(text, context);
    },
  ),
  xmlattr: define("d: dict, autospace: bool = True", (dict, leadingSpace, context) => {
    const present = [...dict].filter(([, value]) => value !== null && !(value instanceof Undefined));
    const attributes = present.map(([key, value]) => {
      if (/[\t-\r />=]/.test(asString(key, "each key")))
        throw new ArgumentFailure(`${repr(key)} cannot name an attribute.`);
      return `${escapeHtml(key)}="${escapeHtml(value)}"`;
    });
    return markedIfEscaping((leadingSpace && attributes.length > 0 ? " " : "") + attributes.join(" "), context);
  }),
};
