// SELinux's states, against stubs that print what its tools are documented to, and record how they were called.
import { expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { runSaltbox, Scratch } from "../support/binary.ts";

const ANSWERS = {
  "semanage boolean --list":
    "SELinux boolean   State  Default Description\n\nhttpd_can_sendmail   (off  ,  off)  Allow httpd to send mail",
  "semanage fcontext --list": [
    "/srv/www(/.*)?      all files          system_u:object_r:var_t:s0 ",
    "/srv/www(/.*)?      directory          system_u:object_r:etc_t:s0 ",
  ].join("\n"),
  "semanage port --list": "http_port_t      tcp      80, 443, 8008-8009",
  "restorecon -v -n -R -- /tmp": "Would relabel /tmp/a b from u:object_r:var_t:s0 to u:object_r:tmp_t:s0",
};

const stubFor = (log) => `#!/bin/sh
case "\${0##*/} $*" in
${Object.entries(ANSWERS)
  .map(([call, answer]) => `'${call}') echo '${answer}' ;;`)
  .join("\n")}
*) printf '[%s]' "\${0##*/}" "$@" >>${log} ;;
esac`;

async function apply(state, args, test) {
  using scratch = new Scratch({ "etc/minion": "file_client: local" });
  const log = scratch.path("calls");
  for (const tool of ["semanage", "setsebool", "restorecon"])
    chmodSync(scratch.write(`bin/${tool}`, stubFor(log)), 0o755);
  const words = Object.entries({ ...args, test }).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  const flags = ["--local", "-c", scratch.path("etc"), "--root-dir", scratch.root, "--out=json"];
  const env = { PATH: `${scratch.path("bin")}:${process.env.PATH}` };
  const { stdout } = await runSaltbox(["call", ...flags, "state.single", state, ...words], { env });
  const [{ result, changes }] = Object.values(JSON.parse(stdout).local);
  return { result, changes, calls: existsSync(log) ? readFileSync(log, "utf8") : "" };
}

const WWW = "/srv/www(/.*)?";

test.each([
  [
    "selinux.boolean",
    { name: "httpd_can_sendmail", value: true, persist: true },
    "[setsebool][-P][httpd_can_sendmail][on]",
  ],
  [
    "selinux.fcontext_policy_present",
    { name: WWW, sel_type: "httpd_t" },
    `[semanage][fcontext][--modify][--ftype=a][--type=httpd_t][${WWW}]`,
  ],
  [
    "selinux.fcontext_policy_present",
    { name: "/a;$(b)", sel_type: "t", filetype: "f" },
    "[semanage][fcontext][--add][--ftype=f][--type=t][/a;$(b)]",
  ],
  ["selinux.fcontext_policy_absent", { name: WWW, filetype: "d" }, `[semanage][fcontext][--delete][--ftype=d][${WWW}]`],
  ["selinux.fcontext_policy_applied", { name: "/tmp", recursive: true }, "[restorecon][-v][-F][-R][--][/tmp]"],
  [
    "selinux.port_policy_present",
    { name: "tcp/8080", sel_type: "http_port_t" },
    "[semanage][port][--add][--proto=tcp][--type=http_port_t][8080]",
  ],
  ["selinux.port_policy_absent", { name: "tcp/8008-8009" }, "[semanage][port][--delete][--proto=tcp][8008-8009]"],
])("%s %j makes the change that its dry run predicts", async (state, args, calls) => {
  const dry = await apply(state, args, true);
  expect(dry).toMatchObject({ result: null, calls: "" });
  expect(await apply(state, args, false)).toEqual({ result: true, changes: dry.changes, calls });
});

test.each([
  ["selinux.boolean", { name: "httpd_can_sendmail", value: "off" }, true],
  ["selinux.fcontext_policy_present", { name: WWW, sel_type: "var_t" }, true],
  ["selinux.fcontext_policy_absent", { name: WWW, sel_type: "other_t" }, true],
  ["selinux.port_policy_present", { name: "tcp/443", sel_type: "http_port_t" }, true],
  ["selinux.boolean", { name: "no_such_boolean", value: true }, false],
  ["selinux.fcontext_policy_present", { name: "--deleteall", sel_type: "t" }, false],
])("%s %j changes nothing", async (state, args, result) => {
  expect(await apply(state, args, false)).toEqual({ result, changes: {}, calls: "" });
});
