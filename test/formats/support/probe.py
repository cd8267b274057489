#!py
"""Run by real Salt's `py` renderer, to answer a batch of questions about formats."""

import ast
import fnmatch
import json
import re
import shlex

from salt.serializers.yaml import serialize
from salt.utils import args, yaml, yamlencoding
from salt.utils.odict import OrderedDict


def _load_ordered(text):
    return yaml.load(text, lambda stream: yaml.SaltYamlSafeLoader(stream, OrderedDict))


def _regex(pattern, flags, text, template):
    regex = re.compile(pattern, flags)
    found = [method(text) for method in (regex.search, regex.match, regex.fullmatch)]
    found = [match and [match.group(), *match.groups()] for match in found]
    return [found, regex.findall(text), regex.split(text), regex.sub(template, text), regex.sub("-", text, 2)]


_QUESTIONS = {
    "load": yaml.safe_load,
    "dump": lambda value, options: yaml.safe_dump(ast.literal_eval(value), **options),
    "redump": lambda text, options: yaml.safe_dump(_load_ordered(text), **options),
    "serialize": lambda value: serialize(ast.literal_eval(value)),
    "yaml_filter": lambda name, value: getattr(yamlencoding, name)(ast.literal_eval(value)),
    "parse_json": json.loads,
    "dump_json": lambda value, options: json.dumps(ast.literal_eval(value), **options),
    "regex": _regex,
    "escape": re.escape,
    "fnmatch": lambda texts, pattern: [fnmatch.fnmatchcase(text, pattern) for text in texts],
    "shell": lambda text: [shlex.split(text), shlex.quote(text)],
    "arguments": lambda words: list(args.parse_input(words, condition=False)),
    "sorted": lambda items: sorted(ast.literal_eval(items)),
}


def _answer(kind, arguments):
    try:
        return repr(_QUESTIONS[kind](*arguments))
    except Exception:
        return "refused"


def run():
    """Each answer as Python prints it."""
    with open(questions_file, encoding="utf-8") as file:
        return [_answer(kind, arguments) for kind, arguments in json.load(file)]
