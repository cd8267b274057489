#!py
# Run by Salt's own Python: formats each sample in `samples_file` with Salt's outputters.
import ast
import importlib
import json
import logging

FILES = {"json": "json_out", "yaml": "yaml_out", "pprint": "pprint_out", "quiet": "no_out_quiet"}


def run():
    import salt.loader
    import salt.output

    with open(samples_file, encoding="utf-8") as file:
        samples = json.load(file)
    # Salt would make a new loader for each sample, which takes far longer than formatting it.
    opts, outputters = {}, {}
    for name in {"nested", *(sample["outputter"] for sample in samples)}:
        module = importlib.import_module("salt.output." + FILES.get(name, name))
        module.__opts__ = opts
        outputters[name] = module.output
    loader, salt.loader.outputters = salt.loader.outputters, lambda _: outputters
    logging.disable()
    texts = []
    for sample in samples:
        opts.clear()
        opts.update({key: __opts__[key] for key in ("transport", "state_verbose", "state_output_profile")})
        opts.update(sample["settings"])
        data = ast.literal_eval(sample["data"])
        texts.append(salt.output.out_format(data, sample["outputter"], opts, _retcode=sample["retcode"]))
    salt.loader.outputters = loader
    return texts
