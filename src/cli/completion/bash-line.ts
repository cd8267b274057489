// Bash gives a completion the line as it was typed, and inserts the reply as it is. So both ends of quoting are ours.

type Quote = "" | "'" | '"';

/** Reads a line that may end anywhere, and expands nothing. The last word is the one being typed, even if empty. */
export function bashWords(line: string): { words: string[]; quote: Quote } {
  const words: string[] = [];
  let word: string | undefined;
  let quote: Quote = "";
  for (let at = 0; at < line.length; at++) {
    const character = line.charAt(at);
    const next = line.charAt(at + 1);
    if (quote === "" && " \t\n".includes(character)) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    word ??= "";
    if (character === quote) quote = "";
    else if (quote === "" && (character === "'" || character === '"')) quote = character;
    else if (character === "\\" && (quote === "" || (quote === '"' && '$`"\\'.includes(next))))
      word += line.charAt(++at);
    else word += character;
  }
  return { words: [...words, word ?? ""], quote };
}

const QUOTERS: Record<Quote, (text: string) => string> = {
  "": (text) => text.replace(/[^\w.,:=@%+/\u0080-\uffff-]/g, "\\$&"),
  "'": (text) => text.replaceAll("'", "'\\''"),
  // Between double quotes, a backslash would stop `!` from being history but stay in the word.
  '"': (text) => text.replace(/[$`"\\]/g, "\\$&").replaceAll("!", '"\\!"'),
};

/** Readline replaces only `end`: what follows the line's open quote, or its last blank, `=` or `:`. */
export function bashReplies(candidates: readonly string[], line: string, end: string): string[] {
  const { words, quote } = bashWords(line.slice(0, line.length - end.length));
  const kept = words.at(-1) ?? "";
  return candidates.map((candidate) => {
    const reply = QUOTERS[quote](candidate.slice(kept.length));
    // It takes a quote at either end of the reply for the one that opens or closes the word.
    return (reply.startsWith(quote) ? quote : "") + reply + (reply.endsWith(quote) ? quote : "");
  });
}
