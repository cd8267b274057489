"""A Salt execution module: what Salt makes of each SLS of a tree, and of the templates that its states name."""
import copy
import json
import re

import salt.state

# Rendering these would reach other hosts.
REMOTE = re.compile(r"""salt(\[['"]|\.)(dig\.|dnsutil\.|http\.|ssh\.|cp\.get_url)|cmd\.run_all[^$]*ssh""")


def _is_local(url):
    text = __salt__["cp.get_file_str"](url)
    return text is not False and not REMOTE.search(text)


def _compiled(names):
    """As state.show_sls, but with one HighState for all names, which takes a fraction of the time."""
    with salt.state.HighState(dict(__opts__)) as run:
        pillar = run.state.opts["pillar"]
        original = copy.deepcopy(pillar)
        for name in names:
            path = "salt://" + name.replace(".", "/")
            if not (_is_local(path + ".sls") or _is_local(path + "/init.sls")):
                continue
            pillar.clear()
            pillar.update(copy.deepcopy(original))
            run.iorder = 10000
            run.building_highstate = type(run.building_highstate)()
            high, errors = run.render_highstate({"base": [name]})
            if not errors and not run.state.verify_high(high):
                yield name, json.loads(json.dumps(high))


def _templates(high):
    for id_, body in high.items():
        items = body.get("file", []) if isinstance(body, dict) else []
        args = {key: value for item in items if isinstance(item, dict) for key, value in item.items()}
        if "managed" not in items or args.get("template") != "jinja":
            continue
        sources = args.get("source") if isinstance(args.get("source"), list) else [args.get("source")]
        served = (url for url in sources if str(url).startswith("salt://") and __salt__["cp.hash_file"](url))
        path = next(served, None)
        if path and _is_local(path):
            variables = {"name": args.get("name", id_), "source": path}
            yield {"path": path, "variables": {**variables, **(args.get("defaults") or {}), **(args.get("context") or {})}}


def tree(scratch):
    if "_errors" in __pillar__:
        return {"hasPillar": False, "compiled": {}, "templates": []}
    names = [name for name in __salt__["cp.list_states"]() if name.split(".")[0] != "test"]
    compiled = dict(_compiled(names))
    templates = []
    for request in sorted({json.dumps(found) for high in compiled.values() for found in _templates(high)}):
        case = json.loads(request)
        try:
            with open(__salt__["cp.get_template"](case["path"], scratch, **case["variables"]), newline="") as file:
                templates.append({"path": case["path"], "request": request, "text": file.read()})
        except Exception:  # Only what Salt renders is compared.
            pass
    return {"hasPillar": True, "compiled": compiled, "templates": templates}
