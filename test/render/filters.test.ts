// What the recorded cases cannot hold: refusals, departures from Salt, and all that depends on the host.
import { expect, test } from "bun:test";
import { statSync, symlinkSync } from "node:fs";
import { renderHost } from "../../src/declare/render-host.ts";
import { addressText, parseAddress } from "../../src/formats/ip.ts";
import { saltFilters } from "../../src/render/salt/filters/index.ts";
import { seededRandom } from "../support/random.ts";
import { Tree } from "./tree.ts";

test("the index names each filter that a group exports, and no other", async () => {
  using tree = new Tree();
  const filters = saltFilters(renderHost(tree.context));
  const folder = `${import.meta.dir}/../../src/render/salt/filters`;
  const groups = [...new Bun.Glob("*.ts").scanSync(folder)].filter((name) => name !== "index.ts");
  const exported = (await Promise.all(groups.map((name) => import(`${folder}/${name}`)))).flatMap(Object.keys);
  const tests = ["list", "match"];
  expect([...filters.keys(), ...tests].sort()).toEqual([...exported, "dns_check", "http_query"].sort());
  expect([...filters.keys()].filter((name) => !filters.get(String(name)))).toEqual([]);
});

test.each([
  ["{'a': nope} | yaml", "{a: null}"],
  ["{'a': 1}.keys() | yaml", "[a]"],
  ["[2, 1, 2] | map('string') | unique | json", '["2", "1"]'],
  ["5 | is_ip", "False"],
  ["5 | check_whitelist_blacklist([5])", "True"],
  ["'2002/12/25' | strftime('%y %j')", "02 359"],
  ["'2024-02-29 18:30:05' | strftime('%c')", "Thu Feb 29 18:30:05 2024"],
  ["'1970-01-02T01:00+01:00' | strftime('%s')", "86400"],
  ["ifelse(false, 1, 'web*', 2, 3)", "2"],
  ["(root ~ '/empty') | is_empty, (root ~ '/none') | is_empty", "(True, False)"],
  [
    "['/binary', '/d/text', '/none', '/d'] | map('regex_replace', '^', root) | map('is_bin_file') | list",
    "[True, False, False, False]",
  ],
  ["(root ~ '/d/text') | is_text_file, (root ~ '/binary') | is_text_file", "(True, False)"],
  ["(root ~ '/d/text') | file_hashsum('md5') == 'é' | md5 == salt.hashutil.digest_file(root ~ '/d/text')", "True"],
  ["(root ~ '/d') | list_files | map('replace', root, '') | list", "['/d', '/d/loop', '/d/text']"],
  ["('sh' | which).endswith('/sh'), 'no such' | which, 'root' | get_uid, 'no such' | get_uid", "(True, None, 0, None)"],
  ["salt.network.interface_ip('lo'), salt.network.ip_addrs('l*', true)", "('127.0.0.1', ['127.0.0.1'])"],
  ["salt.network.ip_addrs('lo'), salt.network.interfaces().lo.inet[0].netmask", "([], '255.0.0.0')"],
  [
    "salt.netaddress.list_cidr_ips('10.0.0.1/31'), salt.netaddress.cidr_netmask('10.0.0.0/20')",
    "(['10.0.0.0', '10.0.0.1'], '255.255.240.0')",
  ],
  ["salt.random.get_str(200, punctuation=false, digits=false) is match('[a-zA-Z]{200}$')", "True"],
  ["salt.random.get_str() == salt.random.get_str()", "False"],
  ["salt.status.time('%Y') | int >= 2024", "True"],
  ["salt.sdb.get('sdb://store/a:b'), salt.config.get('kept'), salt.sdb.get('sdb://none/a')", "(7, 7, 'sdb://none/a')"],
  [
    "salt.sdb.get('sdb://osenv/PATH') == salt.environ.get('PATH'), salt.sdb.get('sdb://osenv/toString')",
    "(True, None)",
  ],
])("%s is %s", (expression, printed) => {
  using tree = new Tree(
    { empty: "", binary: "a\0b", "d/text": "é", "store.yaml": "a: {b: 7}" },
    "osenv: {driver: env}\nstore: {driver: yaml, files: [@ROOT@/store.yaml]}\nkept: sdb://store/a:b",
  );
  symlinkSync(".", tree.path("d/loop"));
  expect(tree.print(expression)).toBe(printed);
});

test.each([
  ["nope | json", "'nope' is undefined"],
  ["nope | traverse('a')", "'nope' is undefined"],
  ["1 | md5", "of type int"],
  ["'YQ' | base64_decode", "not valid base64"],
  ["'junk' | strftime", "not a date"],
  ["'a: b: c' | load_yaml", "wrong on its line 1"],
  ["{} | json_query('[')", "JMESPath"],
  ["{'a b': 1} | xml", "cannot be a name"],
  ["[] | max", "no items"],
  ["[1] | random_sample(2)", "2 out of 1"],
  ["{'a': 1} | append_dict_key_value('a', 1)", "a list is needed"],
  ["'10.0.0.1' | ipaddr('privat')", "Did you mean 'private'?"],
  ["'::/64' | network_hosts", "at most 1048576"],
  ["'a' | method_call('constructor')('b')", "None"],
  ["salt.network.interface_ip('none0')", "no interface 'none0'"],
  ["salt.slsutil.serialize('plist', {})", "no serializer 'plist'"],
  ["salt.slsutil.serialize('json', {}, indnet=1)", "Did you mean 'indent'?"],
  ["salt.slsutil.renderer('salt://none.sls')", "no file 'none.sls'"],
  ["salt.sdb.get('sdb://safe/key')", "the driver 'vault'"],
  ["salt.sdb.get('sdb://none/key', strict=true)", "no sdb profile 'none'"],
])("%s fails with %j", (expression, words) => {
  using tree = new Tree({}, "safe: {driver: vault}");
  expect(() => tree.print(expression)).toThrow(words);
});

test("temporary files and folders are private", () => {
  using tree = new Tree();
  const modeOf = (name: string) => statSync(String(tree.call(name, ".x", "a-", tree.root))).mode & 0o777;
  expect([modeOf("temp.file"), modeOf("temp.dir")]).toEqual([0o600, 0o700]);
});

test("an IPv6 address reads back from its text, which is the URL parser's", () => {
  const random = seededRandom(6);
  for (let round = 0; round < 500; round++) {
    const groups = Array.from({ length: 8 }, () => (random.chance(0.5) ? 0 : random.below(0xffff)).toString(16));
    const address = {
      version: 6,
      bits: BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`),
    } as const;
    expect(`[${addressText(address)}]`).toBe(new URL(`http://[${groups.join(":")}]`).hostname);
    expect(parseAddress(addressText(address))).toEqual(address);
  }
});
