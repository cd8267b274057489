// Parses a template's tags.
import { suggestion } from "../../../value/suggest.ts";
import type { Site } from "../failure.ts";
import { Cursor } from "./cursor.ts";
import {
  parseCondition,
  parseExpression,
  parseFilter,
  parseTarget,
  parseTuple,
  parseVariableName,
} from "./expressions.ts";
import { type Dialect, tokenize } from "./lexer.ts";
import { type Application, type Body, type MacroDefinition, NO_ARGUMENTS, type Statement } from "./tree.ts";

interface OpenTag {
  readonly name: string;
  readonly site: Site;
}

type TagParser = (cursor: Cursor, tag: OpenTag) => Statement | Statement[];

export const parseTemplate = (source: Site["source"], dialect: Dialect): Body =>
  statements(new Cursor(tokenize(source, dialect)), undefined, []);

/** Reads up to one of the tags named in `ends`, and stops at its name. */
function statements(cursor: Cursor, open: OpenTag | undefined, ends: readonly string[]): Body {
  const body: Statement[] = [];
  for (;;) {
    const { kind, value, site } = cursor.advance();
    if (kind === "end") {
      return open ? cursor.fail(`This '${open.name}' has no '${ends.at(-1)}'.`, open.site) : body;
    }
    if (kind === "text") {
      body.push({ kind: "text", text: String(value), site });
      continue;
    }
    if (kind === "printStart") {
      body.push({ kind: "print", value: parseTuple(cursor), site });
    } else if (ends.includes(cursor.token.text)) {
      return body;
    } else {
      const name = cursor.atKind("name") ? cursor.name() : cursor.unexpected("the name of a tag");
      const parse = TAGS.get(name) ?? cursor.fail(unknownTag(name, open, ends), site);
      const parsed = parse(cursor, { name, site });
      if (Array.isArray(parsed)) body.push(...parsed);
      else body.push(parsed);
    }
    cursor.close();
  }
}

function unknownTag(name: string, open: OpenTag | undefined, ends: readonly string[]): string {
  if (!/^(else|elif|endload|endraw)$/.test(name) && !(name.startsWith("end") && TAGS.has(name.slice(3)))) {
    return `There is no tag '${name}'.${suggestion(name, [...ends, ...TAGS.keys()])}`;
  }
  if (!open) return `This '${name}' belongs to no open tag.`;
  return `Found '${name}' where the '${open.name}' of line ${open.site.line} needs its '${ends.at(-1)}'.`;
}

/** Ends the opening tag and reads what follows it. */
function section(cursor: Cursor, tag: OpenTag, ...ends: string[]): Body {
  cursor.skip(":");
  cursor.close();
  return cursor.nested(() => statements(cursor, tag, ends));
}

function lastSection(cursor: Cursor, tag: OpenTag, end = `end${tag.name}`): Body {
  const body = section(cursor, tag, end);
  cursor.advance();
  return body;
}

const elseSection = (cursor: Cursor, tag: OpenTag): Body =>
  cursor.advance().text === "else" ? lastSection(cursor, tag) : [];

const parseIf: TagParser = (cursor, tag) => {
  const branches = [];
  do {
    const { site } = cursor.token;
    const test = parseTuple(cursor, parseCondition);
    branches.push({ test, body: section(cursor, tag, "elif", "else", "endif"), site });
  } while (cursor.skip("elif"));
  return { kind: "if", branches, otherwise: elseSection(cursor, tag), site: tag.site };
};

const parseFor: TagParser = (cursor, tag) => {
  const target = parseTarget(cursor);
  cursor.expect("in");
  const items = parseTuple(cursor, parseCondition);
  const test = cursor.skip("if") ? parseExpression(cursor) : undefined;
  const recursive = cursor.skip("recursive");
  const body = section(cursor, tag, "else", "endfor");
  return { kind: "for", target, items, test, recursive, body, otherwise: elseSection(cursor, tag), site: tag.site };
};

function moreFilters(cursor: Cursor): Application[] {
  const filters = [];
  while (cursor.skip("|")) filters.push(parseFilter(cursor));
  return filters;
}

const parseSet: TagParser = (cursor, tag) => {
  const { site } = tag;
  const target = parseTarget(cursor, true);
  if (cursor.skip("=")) return { kind: "set", target, value: parseTuple(cursor), site };
  if (cursor.at("[") || cursor.at(".")) {
    cursor.fail("'set' cannot assign to a part of a value. Use a method, as in {% do x.update({'key': value}) %}.");
  }
  return { kind: "setBlock", target, filters: moreFilters(cursor), body: lastSection(cursor, tag), site };
};

/** Items between commas, up to the end of the tag. */
function commaList<T>(cursor: Cursor, item: () => T): T[] {
  const items: T[] = [];
  while (!cursor.atKind("close")) {
    if (items.length > 0) cursor.expect(",");
    items.push(item());
  }
  return items;
}

const parseWith: TagParser = (cursor, tag) => {
  const bindings = commaList(cursor, () => {
    const target = parseTarget(cursor);
    cursor.expect("=");
    return [target, parseExpression(cursor)] as const;
  });
  return { kind: "with", bindings, body: lastSection(cursor, tag), site: tag.site };
};

function parameters(cursor: Cursor): MacroDefinition["parameters"] {
  const names = new Set<string>();
  let needsDefault = false;
  cursor.expect("(");
  return cursor.list(")", () => {
    const name = parseVariableName(cursor);
    if (names.has(name)) cursor.fail(`The parameter '${name}' is declared twice.`);
    names.add(name);
    const fallback = cursor.skip("=") ? parseExpression(cursor) : undefined;
    if (needsDefault && !fallback)
      cursor.fail(`The parameter '${name}' needs a default, since an earlier one has one.`);
    needsDefault ||= fallback !== undefined;
    return { name, fallback };
  });
}

const parseMacro: TagParser = (cursor, tag) => {
  const macro = { name: parseVariableName(cursor), parameters: parameters(cursor), body: lastSection(cursor, tag) };
  return { kind: "macro", macro, site: tag.site };
};

const parseCall: TagParser = (cursor, tag) => {
  const declared = cursor.at("(") ? parameters(cursor) : [];
  const call = parseExpression(cursor);
  if (call.kind !== "call") return cursor.fail("'call' needs a call, such as name(arguments).", tag.site);
  const caller = { name: "caller", parameters: declared, body: lastSection(cursor, tag) };
  return { kind: "callBlock", target: call.target, args: call.args, caller, site: tag.site };
};

const atContext = (cursor: Cursor): boolean =>
  (cursor.at("with") || cursor.at("without")) && cursor.following.text === "context";

function withContext(cursor: Cursor, usual: boolean): boolean {
  if (!atContext(cursor)) return usual;
  const { text } = cursor.advance();
  cursor.advance();
  return text === "with";
}

const parseInclude: TagParser = (cursor, { site }) => {
  const file = parseExpression(cursor);
  const ignoreMissing = cursor.skip("ignore");
  if (ignoreMissing) cursor.expect("missing");
  return { kind: "include", file, ignoreMissing, withContext: withContext(cursor, true), site };
};

/** The filter behind one of Salt's tags: `load_yaml` for both `load_yaml` and `import_yaml`. */
const loaderFor = ({ name, site }: OpenTag): Application => ({
  name: name.replace("import_", "load_"),
  args: NO_ARGUMENTS,
  site,
});

const parseImport: TagParser = (cursor, tag) => {
  const file = parseExpression(cursor);
  cursor.expect("as");
  const name = parseVariableName(cursor);
  const loader = tag.name === "import" ? undefined : loaderFor(tag);
  return { kind: "import", file, name, withContext: withContext(cursor, false), loader, site: tag.site };
};

const parseLoad: TagParser = (cursor, tag) => {
  cursor.expect("as");
  const target = parseTarget(cursor);
  const body = lastSection(cursor, tag, "endload");
  return { kind: "setBlock", target, filters: [loaderFor(tag)], body, site: tag.site };
};

const parseFrom: TagParser = (cursor, { site }) => {
  const file = parseExpression(cursor);
  cursor.expect("import");
  const names: [string, string][] = [];
  while (!atContext(cursor)) {
    const name = parseVariableName(cursor);
    if (name.startsWith("_")) cursor.fail(`'${name}' cannot be imported: a name that starts with '_' is private.`);
    names.push([name, cursor.skip("as") ? parseVariableName(cursor) : name]);
    if (!cursor.skip(",")) break;
  }
  return { kind: "from", file, names, withContext: withContext(cursor, false), site };
};

const parseBlock: TagParser = (cursor, tag) => {
  const name = cursor.name();
  const [scoped, required] = [cursor.skip("scoped"), cursor.skip("required")];
  const body = lastSection(cursor, tag);
  if (required && body.some((statement) => statement.kind !== "text" || statement.text.trim() !== "")) {
    cursor.fail(`The required block '${name}' may hold only comments and whitespace.`, tag.site);
  }
  cursor.skip(name);
  return { kind: "block", name, scoped, required, body, site: tag.site };
};

const TAGS = new Map(
  Object.entries<TagParser>({
    autoescape: (cursor, tag) => ({
      kind: "autoescape",
      enabled: parseExpression(cursor),
      body: lastSection(cursor, tag),
      site: tag.site,
    }),
    block: parseBlock,
    break: (_cursor, { site }) => ({ kind: "break", site }),
    call: parseCall,
    continue: (_cursor, { site }) => ({ kind: "continue", site }),
    do: (cursor, { site }) => ({ kind: "do", value: parseTuple(cursor), site }),
    extends: (cursor, { site }) => ({ kind: "extends", file: parseExpression(cursor), site }),
    filter: (cursor, tag) => ({
      kind: "filterBlock",
      filters: [parseFilter(cursor), ...moreFilters(cursor)],
      body: lastSection(cursor, tag),
      site: tag.site,
    }),
    for: parseFor,
    from: parseFrom,
    if: parseIf,
    import: parseImport,
    import_json: parseImport,
    import_text: parseImport,
    import_yaml: parseImport,
    include: parseInclude,
    load_json: parseLoad,
    load_text: parseLoad,
    load_yaml: parseLoad,
    macro: parseMacro,
    print: (cursor, { site }) => commaList(cursor, () => ({ kind: "print", value: parseExpression(cursor), site })),
    profile(cursor, tag) {
      cursor.expect("as");
      return { kind: "profile", label: parseExpression(cursor), body: lastSection(cursor, tag), site: tag.site };
    },
    set: parseSet,
    with: parseWith,
  }),
);
