// The Apache web server's execution functions.
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { findProgram } from "../../host/program-path.ts";
import { runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { switchFunctions } from "./switches.ts";

const control = (...words: string[]) => runTool([findProgram("apache2ctl") ?? "apachectl", ...words]);

const captures = (text: string, pattern: RegExp): string[] =>
  Array.from(text.matchAll(pattern), ([, part = ""]) => part);

const version = defineFunction({
  doc: "Return Apache's version, such as `Apache/2.4.62 (Debian)`.",
  args: {},
  run: () => /: (.*)/.exec(control("-v").stdout)?.[1] ?? null,
});

const fullversion = defineFunction({
  doc: "Return Apache's version and how it was built.",
  args: {},
  run() {
    const { stdout } = control("-V");
    const facts = Array.from(stdout.matchAll(/^ *(.+?): +(.*)/gm), ([, key = "", value]) => [
      key.toLowerCase().replaceAll(" ", "_"),
      value,
    ]);
    return dict({ compiled_with: captures(stdout, /^ +-D (.*)/gm), ...Object.fromEntries(facts) });
  },
});

const modules = defineFunction({
  doc: "Return the `static` and `shared` modules that Apache's configuration loads.",
  args: {},
  run() {
    const { stdout } = control("-M");
    return dict({ static: captures(stdout, /(\S+) \(static\)/g), shared: captures(stdout, /(\S+) \(shared\)/g) });
  },
});

const signal = defineFunction({
  doc: "Have apachectl check the configuration, or start, stop or restart the server.",
  example: "graceful",
  args: { signal: arg.oneOf("What to do.", ["configtest", "start", "stop", "restart", "graceful", "graceful-stop"]) },
  run(args) {
    const { stdout, stderr } = args.signal === "configtest" ? control("-t") : control("-k", args.signal);
    return stderr || stdout || `Apache accepted '${args.signal}'.`;
  },
});

export default {
  functions: {
    fullversion,
    modules,
    signal,
    version,
    ...switchFunctions("mod"),
    ...switchFunctions("site"),
    ...switchFunctions("conf"),
  },
} satisfies Module;
