// Generates expressions and templates that are mostly well typed, and now and then not.
import { seededRandom } from "../support/random.ts";

/** `<name>` stands for one of that rule's alternatives. Rules listed in LEAVES end the recursion. */
const LEAVES = {
  int: "0 ¦ 1 ¦ 2 ¦ 3 ¦ 7 ¦ 10 ¦ 255 ¦ (-1) ¦ (-4) ¦ 1234567 ¦ n ¦ true ¦ 0x1F ¦ 1_000 ¦ 9007199254740993 ¦ (2 ** 70)",
  float: "0.0 ¦ 1.0 ¦ 0.5 ¦ 2.5 ¦ (-1.5) ¦ 2.675 ¦ 1e3 ¦ 1e16 ¦ 1.5e-7 ¦ 123456.789 ¦ (-0.0) ¦ 0.1 ¦ 99.995 ¦ 1e22",
  str: String.raw`'' ¦ 'a' ¦ 'ab' ¦ 'Hello World' ¦ ' pad ' ¦ 'a,b,,c' ¦ "it's" ¦ 'é🙂ß' ¦ 'x\ny\n' ¦ '12' ¦ '-3.50' ¦ s ¦ '<b>&</b>' ¦ 'a\tb' ¦ 'web-01.example.com' ¦ 'aaa' ¦ '0x1f' ¦ 'A' ¦ '\d"' ¦ ','`,
  list: "[] ¦ [1] ¦ [3, 1, 2] ¦ ['b', 'A', 'c', 'a'] ¦ l ¦ [1, 'a', none, 2.0] ¦ [[2, 1], [1, 2]] ¦ (1, 2) ¦ ('a',) ¦ range(4) ¦ users",
  dict: "{} ¦ d ¦ {'a': 1} ¦ {'b': 2, 'A': 3, 'c': 1} ¦ {1: 'x', 2.0: 'y'} ¦ {'items': [1], 'n': none} ¦ {(1, 2): 't'} ¦ users[0]",
  bool: "true ¦ false ¦ True",
  any: "none ¦ nope ¦ d.nope ¦ 1 ¦ 'a' ¦ [1] ¦ 2.0 ¦ false ¦ d",
  body: "a ¦ {{ x }} ¦ {{ x | default('-') }} ¦ {{ n }} ¦ \n ¦   b \n   ¦ {{ y is defined }}",
};

const RULES = {
  small: "0 ¦ 1 ¦ 2 ¦ 3 ¦ 5 ¦ 8 ¦ -1 ¦ -2",
  bound: " ¦  ¦ <small> ¦ <small> ¦ none ¦ 100",
  slice: "[<bound>:<bound>] ¦ [<bound>:<bound>:<bound>]",
  number: "<int> ¦ <float>",
  operator: "+ ¦ - ¦ * ¦ // ¦ %",
  comparison: "== ¦ != ¦ < ¦ <= ¦ > ¦ >=",
  key: "'a' ¦ 'name' ¦ 'age' ¦ 'tags.0' ¦ 0 ¦ 1",
  test: `defined ¦ undefined ¦ none ¦ string ¦ number ¦ mapping ¦ iterable ¦ sequence ¦ boolean ¦ integer ¦ float ¦ odd ¦
    even ¦ true ¦ false ¦ lower ¦ upper ¦ callable ¦ escaped`,
  spec: "<align><sign><width><precision><type>",
  align: " ¦  ¦  ¦ < ¦ > ¦ ^ ¦ *^ ¦ 0> ¦ =",
  sign: " ¦  ¦  ¦  ¦ + ¦ # ¦ +# ¦ z",
  width: " ¦  ¦ 7 ¦ 08 ¦ 012, ¦ , ¦ _",
  precision: " ¦  ¦  ¦ .0 ¦ .2 ¦ .11",
  type: " ¦  ¦  ¦ d ¦ f ¦ f ¦ e ¦ g ¦ G ¦ x ¦ b ¦ o ¦ % ¦ s ¦ n",
  percent: "%<flags><precision><conversion>",
  flags: " ¦  ¦ 6 ¦ -6 ¦ 06 ¦ + ¦ # ¦ +08",
  conversion: "s ¦ s ¦ d ¦ d ¦ r ¦ f ¦ e ¦ g ¦ x ¦ X ¦ o ¦ i ¦ a",
  int: `(<int> <operator> <int>) ¦ (<int> <operator> <small> <operator> <int>) ¦ (<small>) ** 3 ¦ (-<int>) ¦ (<list> | length) ¦
    (<any> | int) ¦ (<str> | int(<small>, 16)) ¦ (<float> | int) ¦ (<int> | abs) ¦ (<int> | round(<small>)) ¦ <str>.find(<str>) ¦
    <str>.rfind(<str>, <small>) ¦ <str>.count(<str>) ¦ <str>.index(<str>, <small>, <small>) ¦ <list>.index(<any>) ¦
    <list>.count(<any>) ¦ (<list> | sum) ¦ (users | sum(attribute='age', start=<int>)) ¦ (<str> | wordcount) ¦
    (<int>).bit_length() ¦ (<str> | length) ¦ (<dict> | count)`,
  float: `(<number> / <number>) ¦ (<float> <operator> <number>) ¦ (<float> | round(<small>)) ¦ (<any> | float) ¦ (<str> | float) ¦
    (<number> | round(<small>, 'floor')) ¦ (<number> | round(1, 'ceil')) ¦ (<float> | abs) ¦ (2 ** -2) ¦ (<float> ** 2)`,
  str: `(<any> ~ <any>) ¦ (<str> + <str>) ¦ (<str> * <small>) ¦ <str><slice> ¦ <str>[<small>] ¦ <str>.<nullary>() ¦
    <str>.<nullary>() ¦ <str>.<stripper>(<str>) ¦ <str>.<padder>(<small>) ¦ <str>.center(9, '*') ¦ <str>.replace(<str>, <str>) ¦
    <str>.replace(<str>, <str>, <small>) ¦ <str>.join(<list>) ¦ (<any> | <textFilter>) ¦ (<str> | <textFilter>) ¦
    (<str> | <textFilter>) ¦ (<list> | join(<str>)) ¦ (users | join(',', attribute=<key>)) ¦ (<str> | replace(<any>, <any>)) ¦
    (<str> | indent(<small>, <bool>, <bool>)) ¦ (<str> | truncate(<small> + 4, <bool>, '..', 0)) ¦ (<str> | center(<small> + 6)) ¦
    ((<str> ~ ' well-known long--dashed words') | wordwrap(<small> + 4, <bool>)) ¦ (<str> | trim(<str>)) ¦
    '{:<spec>}'.format(<number>) ¦ '{:<spec>}'.format(<number>) ¦ '{:<align>9<precision>}'.format(<any>) ¦
    '{} {k!r:>{w}} {{}}'.format(<any>, k=<any>, w=9) ¦ '{1}{0[0]}{2.a}'.format(<list>, <any>, <dict>) ¦
    ('<percent>' % <number>) ¦ ('<percent>' % <number>) ¦ ('%s|<percent>%%' % (<any>, <any>)) ¦ ('%(a)s' % <dict>) ¦ ('%s' % <any>) ¦
    ('%s-%s' | format(<any>, <any>)) ¦ (<number> | filesizeformat(<bool>)) ¦ (<dict> | xmlattr) ¦ (<dict> | urlencode) ¦
    ([<any>, <dict>, users, <str> * 9] | pprint) ¦ (('(see www.a.org/x, ' ~ <str> ~ ' me@b.com)') | urlize) ¦
    <str>.encode().<nullary>().decode() ¦ <str>.encode('ascii', 'replace').hex() ¦ <str>.translate(''.maketrans('ab', 'xy', ','))`,
  nullary: "upper ¦ lower ¦ title ¦ capitalize ¦ swapcase ¦ strip ¦ lstrip ¦ rstrip ¦ casefold ¦ expandtabs",
  stripper: "strip ¦ lstrip ¦ rstrip ¦ removeprefix ¦ removesuffix",
  padder: "ljust ¦ rjust ¦ center ¦ zfill ¦ expandtabs",
  textFilter: `upper ¦ lower ¦ title ¦ capitalize ¦ trim ¦ string ¦ e ¦ safe ¦ forceescape ¦ striptags ¦ urlencode ¦ pprint ¦ indent ¦
    first ¦ last ¦ default('d') ¦ d('d', true)`,
  list: `[<any>, <any>] ¦ (<any>, <any>) ¦ (<list> + <list>) ¦ (<list> * <small>) ¦ <list><slice> ¦ <str>.split() ¦ <str>.split(<str>) ¦
    <str>.rsplit(<str>, <small>) ¦ <str>.split(none, <small>) ¦ <str>.rsplit(maxsplit=1) ¦ <str>.splitlines(<bool>) ¦ <str>.partition(<str>) ¦
    <str>.rpartition(<str>) ¦ (<any> | list) ¦ (<list> | sort) ¦ (<list> | sort(<bool>, <bool>)) ¦ (users | sort(attribute='age,name')) ¦
    (<list> | <lazy> | list) ¦ (<list> | <lazy> | list) ¦ (users | <lazy> | list) ¦ (<any> | <lazy> | list) ¦ (<dict> | dictsort) ¦
    (<dict> | dictsort(<bool>, 'value', <bool>)) ¦ (<dict> | items | list) ¦ <dict>.keys() ¦ <dict>.values() ¦ <dict>.items() ¦
    (users | groupby(<key>) | map('list') | list) ¦ (users | groupby('name') | map(attribute='grouper') | list) ¦
    range(<small>, <small>) ¦ range(<small>, 9, <small>) ¦ (<str>.encode() | list)`,
  lazy: `reverse ¦ select ¦ reject ¦ select('<test>') ¦ reject('<test>') ¦ select('gt', <small>) ¦ select('in', <list>) ¦ map('string') ¦
    map('int') ¦ map('replace', 'a', 'b') ¦ map(attribute=<key>) ¦ map(attribute=<key>, default=<any>) ¦ selectattr(<key>) ¦
    selectattr(<key>, '<test>') ¦ rejectattr(<key>, '==', <any>) ¦ batch(2) ¦ batch(3, 0) ¦ slice(2) ¦ slice(3, 'x')`,
  dict: "{<str>: <any>, <any>: <any>} ¦ dict(<dict>, z=<any>) ¦ dict(<list>) ¦ <dict>.copy() ¦ {}.fromkeys(<list>, <any>) ¦ dict(**<dict>)",
  bool: `(<any> <comparison> <any>) ¦ (<number> <comparison> <number> <comparison> <number>) ¦ (<str> <comparison> <str>) ¦
    (<list> <comparison> <list>) ¦ (<any> in <list>) ¦ (<str> not in <str>) ¦ (<any> in <dict>) ¦ (not <any>) ¦ (<any> is <test>) ¦
    (<any> is not <test>) ¦ (<int> is divisibleby 3) ¦ (<any> is sameas none) ¦ <str>.startswith(<str>) ¦ <str>.endswith(('a', <str>), <small>) ¦
    <str>.is<kind>() ¦ <str>.is<kind>() ¦ (<dict> == <dict>) ¦ (<float>).is_integer()`,
  kind: "alpha ¦ alnum ¦ digit ¦ decimal ¦ numeric ¦ lower ¦ upper ¦ space ¦ title ¦ ascii ¦ identifier ¦ printable",
  any: `<int> ¦ <float> ¦ <str> ¦ <str> ¦ <list> ¦ <dict> ¦ <bool> ¦ (<any> or <any>) ¦ (<any> and <any>) ¦ (<any> if <any> else <any>) ¦
    (<any> if <bool>) ¦ <dict>.get(<any>) ¦ <dict>.get(<key>, <any>) ¦ <dict>[<key>] ¦ <dict>.a ¦ <list>[<small>] ¦ (<list> | first) ¦
    (<list> | last) ¦ (<any> | default(<any>)) ¦ (<any> <operator> <any>)`,
  expression: "{{ <any> }} ¦ {{ <str> }} ¦ {{ <str> }} ¦ {{ <list> }} ¦ {{ <number> }} ¦ {{ <bool> }} ¦ {{ [<str>] }}",

  open: "{% ¦ {% ¦ {%- ¦ {%+",
  close: "%} ¦ %} ¦ -%} ¦ +%}",
  variable: "x ¦ x ¦ y ¦ n",
  items: "[1, 2, 2] ¦ [] ¦ 'ab' ¦ d ¦ range(3) ¦ <list>",
  loop: `index ¦ index0 ¦ revindex ¦ revindex0 ¦ first ¦ last ¦ length ¦ depth ¦ previtem | d('-') ¦ nextitem | d('-') ¦
    cycle('p', 'q') ¦ changed(x)`,
  turn: `<body> ¦ {{ loop.<loop> }} ¦ {{ loop.<loop> }}<body> ¦ {% if loop.index == 2 %}{% break %}{% endif %}<body> ¦
    {% if x == 2 %}{% continue %}{% endif %}<body> ¦ <body>{% break %}`,
  arguments: " ¦ 1 ¦ 1, 2 ¦ 1, 2, 3 ¦ y=5 ¦ 1, z=3 ¦ *[4, 5] ¦ **{'x': 6} ¦ 1, x=2",
  context: " ¦ with context ¦ without context",
  mutation: `append(<any>) ¦ extend(<list>) ¦ insert(<small>, 0) ¦ pop() ¦ pop(<small>) ¦ remove(1) ¦ reverse() ¦ sort() ¦
    sort(reverse=true) ¦ clear()`,
  update:
    "update(<dict>) ¦ update(k=<any>) ¦ pop(<key>) ¦ pop(<key>, 0) ¦ popitem() ¦ setdefault(<key>, <any>) ¦ update([(1, 2)])",
  body: `<body><body> ¦ <body><body><body> ¦ <body> <open> set <variable> = <small> <close> <body> ¦ {% set <variable> = <any> %}<body> ¦
    {% set x, y = <items> %}<body> ¦ {% set <variable> %}<body>{% endset %}<body> ¦ {% set x | upper %}<body>{% endset %}{{ x }} ¦
    <open> if <bool> <close><body><open> elif n <close><body><open> else <close><body><open> endif <close> ¦
    <open> if <bool> <close> <body> <open> endif <close> ¦ <open> for x in <items> <close><turn><open> endfor <close> ¦
    {% for x in <items> if x != 1 %}<turn>{% else %}<body>{% endfor %} ¦ {% for x, y in <dict>.items() %}<turn>{% endfor %} ¦
    {% for x in [[1, [2]], 3] recursive %}{{ loop(x) if x is iterable else loop.depth }}<turn>{% endfor %} ¦
    {% with <variable> = <small>, z = n %}<body>{% endwith %}<body> ¦ {% filter upper | replace('A', n) %}<body>{% endfilter %} ¦
    {% macro m(x, y=n) %}<body>{% endmacro %}<body>{{ m(<arguments>) }} ¦
    {% macro m(x=0) %}{{ varargs }}{{ kwargs }}<body>{% endmacro %}{{ m(<arguments>) }} ¦
    {% macro w() %}({{ caller(<arguments>) }}){% endmacro %}{% call(x, y=2) w() %}<body>{% endcall %} ¦
    {% set ns = namespace(v=0) %}{% for x in <items> %}{% set ns.v = ns.v + 1 %}{% endfor %}{{ ns.v }} ¦
    {% set x = [3, 1, 2] %}{{ x.<mutation> }}{{ x }} ¦ {% set x = {'a': 1, 0: 2} %}{% do x.<update> %}{{ x }} ¦
    <open> raw %} {{ x }} <open> endraw <close> ¦ {# note #} ¦ {#- note -#} ¦ {{- n -}} ¦
    {% autoescape true %}{{ <str> }}{{ s ~ <str> ~ ('<' | safe) }}<body>{% endautoescape %} ¦ {% include 'part.jinja' %} ¦
    {% include ['absent.jinja', 'part.jinja'] %} ¦ {% include 'absent.jinja' ignore missing %} ¦
    {% import 'library.jinja' as y <context> %}{{ y.show() }}{{ y.seen }} ¦ {% from 'library.jinja' import show, seen as x <context> %}{{ show() }}<body> ¦
    {% load_text as x %}<body>{% endload %}{{ x }} ¦ {% import_text 'part.jinja' as x %}{{ x }}`,
  template: `<body> ¦ <body><body> ¦ <body>\n<body> ¦ {% set x = 1 %}<body><body> ¦ {% set x = 1 %}<body><body> ¦
    {% extends 'layout.jinja' %}{% set x = 4 %}lost{% block main %}<body>{{ super() }}{% endblock %} ¦
    {% for x in 'ab' %}{% block b scoped %}<body>{% endblock %}{% endfor %}{% block c %}<body>{% endblock c %}{{ self.c() }}`,

  gap: " ¦  ¦ \n ¦ \n ¦ \n\n ¦ \r\n ¦ \t ¦ \n\t  ¦ a ¦ b\t ¦ \u00a0",
  piece: `<open> set x = 1 <close> ¦ <open> if n <close><gap><gap><open> endif <close> ¦ {# c #} ¦ {#- c +#} ¦ {#+ c -#} ¦ {{ n }} ¦
    {{- n -}} ¦ <open> raw %}<gap><gap><open> endraw <close> ¦ {% raw -%}<gap>{% endraw %} ¦ ## c<gap> ¦ % set x = [1,<gap>2]<gap> ¦
    \n % for x in 'ab':\n<gap>{{ x }}\n%- endfor<gap> ¦ {{ 'p\nq' }}`,
  layout: "<gap><gap><piece><gap><gap><piece><gap><gap>",
};

export const VARIABLES = {
  n: 5,
  s: "Some text",
  l: [4, 5, 6],
  d: { a: 1, b: [2, 3], name: "dict" },
  users: [
    { name: "bo", age: 30, tags: ["x"] },
    { name: "Al", age: 25, tags: ["y", "z"] },
    { name: "al", age: 30, tags: [] },
  ],
};

export const FILES = {
  "part.jinja": "[{{ x | default('no x') }} {{ n }} {{ loop is defined }}]{% set y = 'leak' %}\n",
  "library.jinja":
    "{% set seen = x | default('no x') %}{% macro show() %}<{{ x | default('-') }}{{ n }}>{% endmacro %}",
  "layout.jinja": "head {{ x }} {% block main %}base{% endblock %} {% block foot %}foot{% endblock %}",
};

const alternatives = (table) =>
  new Map(
    Object.entries(table).map(([name, text]) => [
      name,
      text.split(/ ¦(?: |\n +|$)/).map((part) => (part === " " ? "" : part)),
    ]),
  );

const TYPES = ["int", "float", "str", "list", "dict"];

/** Returns a function from a rule's name to a text. */
export function generator(seed) {
  const random = seededRandom(seed);
  const [leaves, rules] = [alternatives(LEAVES), alternatives(RULES)];
  const expand = (wanted, depth) => {
    const name = TYPES.includes(wanted) && random.chance(0.03) ? "any" : wanted;
    const isLeaf = leaves.has(name) && (depth <= 0 || (depth < 3 && random.chance(0.5)));
    return random
      .pick((isLeaf ? leaves : rules).get(name))
      .replace(/<(\w{2,})>/g, (_, inner) => expand(inner, leaves.has(name) ? depth - 1 : depth));
  };
  return (rule) => expand(rule, random.between(2, 3));
}
