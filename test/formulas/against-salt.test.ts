// Real formulas against real Salt. SALTBOX_FORMULAS names a folder with a checkout of each, such as nginx-formula/.
import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runProcess, runSaltbox, Scratch } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";

const { SALT_BIN, SALTBOX_FORMULAS } = process.env;
const TIMEOUT_MS = 600_000;
const PILLARS = ["pillar.example", "test/salt/pillar/*.sls", "test/salt/*/pillar/*.sls"];
const RENDER_TEMPLATE = `{% import_json 'request.json' as request %}
{% do salt['cp.get_template'](request.path, dest, **request.variables) %}`;

/** Each formula with each of its pillars. */
const trees = (SALT_BIN && SALTBOX_FORMULAS ? readdirSync(SALTBOX_FORMULAS).sort() : []).flatMap((formula) =>
  PILLARS.flatMap((glob) => [...new Bun.Glob(glob).scanSync(join(SALTBOX_FORMULAS, formula))].sort())
    .filter((pillar) => !pillar.endsWith("/top.sls"))
    .map((pillar) => [formula, pillar]),
);

const rootsOf = (root: string, scratch: Scratch) => ({
  file_roots: { base: [root, scratch.path("requests")] },
  pillar_roots: { base: [scratch.path("pillar")] },
});

function layOut(root: string, pillar: string): Scratch {
  const scratch = new Scratch({
    "pillar/top.sls": "base: {'*': [data]}",
    "pillar/data.sls": readFileSync(join(root, pillar)),
    "modules/probe.py": readFileSync(join(import.meta.dir, "probe.py")),
    "render.jinja": RENDER_TEMPLATE,
    "requests/request.json": "",
  });
  const settings = {
    id: "web1",
    root_dir: scratch.root,
    file_client: "local",
    enable_fqdns_grains: false,
    module_dirs: [scratch.path("modules")],
    ...rootsOf(root, scratch),
  };
  scratch.write("etc/minion", JSON.stringify(settings));
  return scratch;
}

async function compare(formula: string, pillar: string) {
  const root = join(SALTBOX_FORMULAS, formula);
  using scratch = layOut(root, pillar);
  const flags = ["-c", scratch.path("etc"), "--local", "--out=json"];
  const dest = scratch.path("rendered");
  const salt = await runProcess([join(SALT_BIN, "salt-call"), ...flags, "probe.tree", dest], { timeoutMs: TIMEOUT_MS });
  expect(salt.stdout, salt.stderr).toContain('"compiled"');
  const { hasPillar, compiled, templates } = JSON.parse(salt.stdout).local;

  // The example pillar goes through a master, and the others do without.
  await using fleet = pillar === "pillar.example" ? await Fleet.start({ master: rootsOf(root, scratch) }) : undefined;
  const call = (...words) =>
    fleet?.minion("web1").call("--out=json", ...words) ?? runSaltbox(["call", ...flags, ...words]);
  expect((await call("pillar.items")).status).toBe(hasPillar ? 0 : 1);

  const ours = { compiled: {}, templates: [] };
  for (const name of Object.keys(compiled)) {
    const { stdout, stderr } = await call("state.show_sls", name);
    ours.compiled[name] = stdout ? JSON.parse(stdout).local : stderr;
  }
  for (const { path, request } of templates) {
    rmSync(dest, { force: true });
    scratch.write("requests/request.json", request);
    const words = ["slsutil.renderer", scratch.path("render.jinja"), "default_renderer=jinja", `dest=${dest}`];
    const { stdout, stderr } = await call(...words);
    ours.templates.push({ path, request, text: existsSync(dest) ? readFileSync(dest, "utf8") : stdout + stderr });
  }
  console.log(`${formula} with ${pillar}: ${Object.keys(compiled).length} SLS files, ${templates.length} templates`);
  expect(ours).toEqual({ compiled, templates });
}

describe("formulas compile and render as in Salt", () => {
  if (trees.length === 0) test.skip("set SALT_BIN and SALTBOX_FORMULAS to run these", () => {});
  else test.each(trees)("%s with %s", compare, TIMEOUT_MS);
});
