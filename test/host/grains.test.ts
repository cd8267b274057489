import { describe, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { distributionGrains } from "../../src/host/grains/distribution.ts";
import { collectGrains, defaultMinionId } from "../../src/host/grains/index.ts";
import { resolveInHosts } from "../../src/host/grains/names.ts";
import { virtualGrains } from "../../src/host/grains/virtual.ts";
import { plain, ScratchMinion } from "../modules/scratch-minion.ts";
// Each sample's grains were recorded from Salt 3006.16.
import distributions from "./distributions.json";

const reader = (files: Record<string, string | undefined>) => (path: string) => files[path];

describe("the distribution grains equal Salt's", () => {
  test.each(distributions)("$name", ({ files, grains }) => {
    const { osarch: _, ...ours } = distributionGrains(reader(files));
    expect<unknown>(ours).toEqual(grains);
  });
});

test("osarch is the package manager's name for the processor", () => {
  const osarch = (id: string, cpu: string) => distributionGrains(reader({ "/etc/os-release": `ID=${id}` }), cpu).osarch;
  expect([osarch("ubuntu", "aarch64"), osarch("debian", "x86_64"), osarch("rhel", "aarch64")]).toEqual([
    "arm64",
    "amd64",
    "aarch64",
  ]);
});

test.each([
  [{}, false, { virtual: "physical" }],
  [{}, true, { virtual: "kvm" }],
  [{ "/sys/class/dmi/id/sys_vendor": "VMware, Inc." }, true, { virtual: "VMware" }],
  [{ "/sys/class/dmi/id/sys_vendor": "Google" }, true, { virtual: "gce" }],
  [{ "/.dockerenv": "" }, true, { virtual: "container", virtual_subtype: "Docker" }],
  [{ "/proc/1/environ": "A=b\0container=lxc\0" }, false, { virtual: "container", virtual_subtype: "LXC" }],
])("virtual grains for %j", (files, hasHypervisorFlag, grains) => {
  expect(virtualGrains(reader(files), hasHypervisorFlag)).toEqual(grains);
});

test("a hosts file gives the canonical name, and all its addresses", () => {
  const rows = [
    ["127.0.0.1", "localhost"],
    ["10.0.0.5", "web1.example.org", "web1"],
    ["fd00::5", "web1.example.org"],
  ];
  expect(resolveInHosts("WEB1", rows)).toEqual({ fqdn: "web1.example.org", addresses: ["10.0.0.5", "fd00::5"] });
  expect(resolveInHosts("web2", rows)).toBeUndefined();
});

test("the grains file overrides core grains, and the setting overrides both", () => {
  using scratch = new ScratchMinion({ id: "", grains: { tier: "setting" } });
  writeFileSync(scratch.path("etc/grains"), "\ufeffos: Custom\r\ntier: file\r\n");
  expect(plain(collectGrains(scratch.context.config))).toMatchObject({
    os: "Custom",
    tier: "setting",
    id: defaultMinionId(),
  });
});

const saltBin = process.env.SALT_BIN;

/** These describe the process that collects them, or come from a program that saltbox does not start. */
const NOT_COMPARED = /^(pid|python.*|saltpath|saltboxversion|systemd|locale_info|shell|path|systempath|virtual.*)$/;

test.skipIf(!saltBin)(
  "this host's grains equal Salt's (needs SALT_BIN)",
  () => {
    using scratch = new ScratchMinion();
    writeFileSync(
      scratch.path("etc/minion"),
      `{id: web1, root_dir: ${scratch.path("salt-root")}, enable_fqdns_grains: false}`,
    );
    const salt = Bun.spawnSync([
      `${saltBin}/salt-call`,
      "--local",
      "-c",
      scratch.path("etc"),
      "--out=json",
      "grains.items",
    ]);
    const ours = [...scratch.context.grains].filter(([name]) => !NOT_COMPARED.test(String(name)));
    expect(JSON.parse(salt.stdout.toString()).local).toMatchObject(plain(new Map(ours)) as object);
  },
  60_000,
);
