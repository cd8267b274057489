// Each kind of file that people edit, saved in the ways that editors save it.
import { describe, expect, test } from "bun:test";
import { runSaltbox, Scratch } from "../support/binary.ts";

const FILES = {
  "etc/minion": "id: web1\nsite:\n  name: café\n  port: 80\n",
  "etc/grains": "host_facts:\n  name: café\n  rack: 12\n",
  "salt/top.sls": "# café\nbase:\n  'host_facts:rack:12':\n    - match: grain\n    - app\n",
  "salt/app.sls":
    "#!jinja|yaml\n{% from 'map.jinja' import map %}\ncafé:\n  test.nop:\n" +
    "    - data: {{ [map, pillar, grains.host_facts, opts.site] | json }}\n",
  "salt/map.jinja": "{% load_yaml as map %}\nsite:\n  name: café\n  port: 80\n{% endload %}\n",
  "pillar/top.sls": "# café\nbase:\n  '*':\n    - data\n",
  "pillar/data.sls": "user:\n  name: café\n  uid: 7\n",
};

async function compile(changed) {
  using tree = new Scratch({ ...FILES, ...changed });
  const words = ["call", "--local", "-c", "etc", "--file-root", "salt", "--pillar-root", "pillar", "--out=json"];
  const { status, stdout, stderr } = await runSaltbox([...words, "state.show_highstate"], { cwd: tree.root });
  return { status, output: stdout + stderr };
}

test.each([
  ["a byte order mark", (text) => `\ufeff${text}`],
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["trailing spaces", (text) => text.replaceAll("\n", "  \n")],
  ["no final newline", (text) => text.trimEnd()],
])("%s in every file changes nothing", async (_, save) => {
  const saved = Object.fromEntries(Object.entries(FILES).map(([name, text]) => [name, save(text)]));
  const [clean, other] = await Promise.all([compile({}), compile(saved)]);
  expect(clean).toEqual({ status: 0, output: expect.stringContaining('"uid": 7') });
  expect(other).toEqual(clean);
});

describe.each([
  ["tab", (text) => text.replace("\n  ", "\n\t")],
  ["no-break space", (text) => text.replace(/(match|name): /, "$1:\u00a0")],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["Latin-1", (text) => Buffer.from(text, "latin1")],
])("%s", (cause, save) => {
  const names = Object.keys(FILES).filter((name) => cause !== "no-break space" || /(match|name): /.test(FILES[name]));
  test.each(names)("is named as the cause in %s", async (name) => {
    const { status, output } = await compile({ [name]: save(FILES[name]) });
    expect(status).not.toBe(0);
    expect(output).toContain(cause);
    expect(output).toContain(name.split("/")[1]);
  });
});
