// Renders templates from plain JavaScript data, with our engine and with Salt's.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseJson } from "../../src/formats/json.ts";
import { define, renderJinja } from "../../src/render/jinja/index.ts";

export function rendered(text, { variables = {}, files = {}, ...environment } = {}) {
  return renderJinja(
    { text, path: "main.sls" },
    {
      globals: parseJson(JSON.stringify(variables)),
      filters: new Map([["load_text", define("value", (value) => value)]]),
      load: (path) => (Object.hasOwn(files, path) ? { path, text: files[path] } : undefined),
      ...environment,
    },
  );
}

export const render = (text, options) => rendered(text, options).text;

export function failureOf(text, options) {
  try {
    rendered(text, options);
  } catch (error) {
    return error;
  }
  throw new Error(`This rendered, but should have failed: ${text}`);
}

/** An SLS in Python, so that one salt-call can render every case and survive those that fail. */
const BATCH = `#!py
import json
from salt.fileclient import get_file_client
from salt.utils.templates import render_jinja_tmpl

def run():
    with open(context["cases"]) as handle:
        batch = json.load(handle)
    client = get_file_client(dict(__opts__))
    results = []
    for case in batch["cases"]:
        opts = dict(__opts__, **case.get("opts", {}))
        variables = dict(json.loads(batch["variables"]), opts=opts, saltenv="base", fileclient=client)
        try:
            results.append({"text": render_jinja_tmpl(case["text"], variables)})
        except Exception as error:
            results.append({"error": str(error).splitlines()[0]})
    return json.dumps(results)
`;

/** For each case `{ text, opts? }`, Salt's `{ text }` or `{ error }`. */
export function renderWithSalt(cases, { variables, files }) {
  const root = mkdtempSync(join(tmpdir(), "jinja-"));
  try {
    mkdirSync(join(root, "salt"));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(root, "salt", name), text);
    const config = {
      root_dir: root,
      id: "web1",
      file_client: "local",
      enable_fqdns_grains: false,
      file_roots: { base: [join(root, "salt")] },
    };
    writeFileSync(join(root, "minion"), JSON.stringify(config));
    writeFileSync(join(root, "batch.sls"), BATCH);
    writeFileSync(join(root, "cases.json"), JSON.stringify({ cases, variables: JSON.stringify(variables) }));
    const call = [join(process.env.SALT_BIN, "salt-call"), "-c", root, "--out=json", "-l", "quiet", "slsutil.renderer"];
    const context = `context=${JSON.stringify({ cases: join(root, "cases.json") })}`;
    const { stdout, stderr, success } = Bun.spawnSync([...call, join(root, "batch.sls"), context], {
      timeout: 120_000,
    });
    if (!success) throw new Error(`salt-call failed: ${stdout}${stderr}`);
    return JSON.parse(JSON.parse(stdout.toString()).local);
  } finally {
    rmSync(root, { recursive: true });
  }
}
