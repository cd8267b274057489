// Functions for checking that a minion answers, and how it reads arguments. The daemon loads this file: keep it light.
import { SALT_VERSION, VERSION } from "../../config/version.ts";
import { callFunction, defineFunction } from "../../declare/function.ts";
import { waitWithinLimit } from "../../host/time-limit.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { repr, str } from "../../value/repr.ts";
import { type Dict, dict, Float, int, Tuple, typeName, type Value } from "../../value/value.ts";

const constant = (doc: string, value: Value) => defineFunction({ doc, args: {}, instant: true, run: () => value });

export const ping = constant("Answer True, to show that the minion is up.", true);
export const version = constant("Return the Salt release whose behaviour this minion follows.", SALT_VERSION);
const returnTrue = constant("Return True.", true);
const returnFalse = constant("Return False.", false);

export const echo = defineFunction({
  doc: "Return the argument as it arrived.",
  example: "'some words'",
  args: { text: arg.value("What to return.") },
  run: ({ text }) => text,
});

export const outputter = defineFunction({
  doc: "Return the argument, to try an outputter on it.",
  example: "'{a: [1, 2]}' --out=yaml",
  args: { data: arg.value("What to return.") },
  run: ({ data }) => data,
});

const showArguments = (doc: string, show: (positional: readonly Value[], keywords: Dict) => [Value, Value]) =>
  defineFunction({
    doc,
    example: "1 two three=3.0",
    args: { positional: arg.rest("Any values."), keywords: arg.extra("Any keywords.") },
    run({ positional, keywords }) {
      const [args, kwargs] = show(positional, keywords);
      return dict({ args, kwargs });
    },
  });

const returnArguments = showArguments("Return the arguments.", (values, keywords) => [new Tuple(values), keywords]);

export const arg_clean = showArguments(
  "Return the arguments, less keywords that start with __.",
  (values, keywords) => [new Tuple(values), new Map([...keywords].filter(([key]) => !str(key).startsWith("__")))],
);

export const arg_repr = showArguments("Return the arguments as Python prints them.", (values, keywords) => [
  repr(new Tuple(values)),
  repr(keywords),
]);

const className = (value: Value) => `<class '${typeName(value)}'>`;

export const arg_type = showArguments("Return the type of each argument.", (values, keywords) => [
  values.map(className),
  new Map(Array.from(keywords, ([key, value]) => [key, className(value)])),
]);

export const kwarg = defineFunction({
  doc: "Return the keyword arguments.",
  example: "port=80 tls=true",
  args: { keywords: arg.extra("Any keywords.") },
  run: ({ keywords }) => keywords,
});

function pause(seconds: number): true {
  waitWithinLimit(seconds * 1000, Bun.sleepSync);
  return true;
}

export const sleep = defineFunction({
  doc: "Wait, then return True.",
  example: "20",
  args: { length: arg.number("Seconds to wait.") },
  run: ({ length }) => pause(length),
});

export const rand_sleep = defineFunction({
  doc: "Wait a random whole number of seconds, then return True.",
  args: { max: arg.integer("The longest wait.", 0).default(60) },
  run: ({ max }) => pause(Math.floor(Math.random() * (max + 1))),
});

function withSeconds(compute: () => Value): Tuple {
  const start = performance.now();
  return new Tuple([compute(), new Float((performance.now() - start) / 1000)]);
}

export const fib = defineFunction({
  doc: "Return a Fibonacci number, and the seconds that it took.",
  example: "30",
  args: { num: arg.integer("Which one.", 0) },
  run: ({ num }) =>
    withSeconds(() => {
      let [current, next] = [0n, 1n];
      for (let index = 0; index < num; index++) [current, next] = [next, current + next];
      return int(current);
    }),
});

export const collatz = defineFunction({
  doc: "Return a number's Collatz sequence, and the seconds that it took.",
  example: "27",
  args: { start: arg.integer("The first number.", 1) },
  run: ({ start }) =>
    withSeconds(() => {
      const steps: Value[] = [];
      for (let step = BigInt(start); step !== 1n; step = step % 2n ? 3n * step + 1n : step / 2n) steps.push(int(step));
      return steps;
    }),
});

const versionSections = (grains: Dict): Record<string, Record<string, string>> => ({
  "Salt Version": { Salt: SALT_VERSION, saltbox: VERSION },
  "Dependency Versions": { Bun: Bun.version },
  "System Versions": {
    dist: ["os", "osrelease", "oscodename"].map((key) => str(grains.get(key) ?? "")).join(" "),
    machine: str(grains.get("cpuarch") ?? ""),
    release: str(grains.get("kernelrelease") ?? ""),
    system: str(grains.get("kernel") ?? ""),
  },
});

export const versions_information = defineFunction({
  doc: "Return the versions of saltbox, its runtime and the system.",
  args: {},
  run: (_, { grains }) =>
    new Map(Object.entries(versionSections(grains)).map(([title, versions]) => [title, dict(versions)])),
});

export const versions_report = defineFunction({
  doc: "Return the versions of saltbox, its runtime and the system, as text.",
  args: {},
  run: (_, { grains }) =>
    Object.entries(versionSections(grains))
      .flatMap(([title, versions]) => [
        `${title}:`,
        ...Object.entries(versions).map(([name, release]) => `${name.padStart(14)}: ${release}`),
        "",
      ])
      .join("\n"),
});

export const retcode = defineFunction({
  doc: "Return True, and end the job with a chosen status.",
  args: { code: arg.integer("The status.").default(42) },
  run({ code }, { job }) {
    job.retcode = code;
    return true;
  },
});

export const exception = defineFunction({
  doc: "Fail with a message.",
  args: { message: arg.string("The message.").default("Test Exception") },
  run({ message }) {
    throw new Failure(message);
  },
});

export const raise_exception = defineFunction({
  doc: "Fail with the name of a Python exception. Any other name returns False.",
  example: "TypeError 'An integer is required'",
  args: { name: arg.string("The exception's name."), details: arg.rest("What follows it in the message.") },
  run({ name, details }) {
    if (!/(Error|Exception|Warning|Exit|Interrupt)$/.test(name)) return false;
    throw new Failure([name, ...details.map(str)].join(": "));
  },
});

export const cross_test = defineFunction({
  doc: "Call another function.",
  example: "test.echo '[hello]'",
  args: { func: arg.string("The function."), args: arg.list("Its positional arguments.").default([]) },
  run: ({ func, args }, context) => callFunction(context, func, args),
});

const attempt = defineFunction({
  doc: "Call another function, and return None if it fails.",
  example: "file.read path=/etc/motd",
  args: {
    module: arg.string("The function."),
    return_try_exception: arg.boolean("Return the failure's message instead of None.").default(false),
    keywords: arg.extra("Its keyword arguments."),
  },
  run({ module, return_try_exception, keywords }, context) {
    try {
      return callFunction(context, module, [], keywords);
    } catch (error) {
      if (!(error instanceof Error)) throw error;
      return return_try_exception ? error.message : null;
    }
  },
});

export const get_opts = defineFunction({
  doc: "Return the minion's configuration.",
  args: {},
  run: (_, { config }) => config.options,
});

export const opts_pkg = defineFunction({
  doc: "Return the minion's configuration, with its grains.",
  args: {},
  run: (_, { config, grains }) => new Map(config.options).set("grains", grains),
});

export const conf_test = defineFunction({
  doc: "Return the option `test.foo`, from the configuration or the pillar.",
  args: {},
  run: (_, { config, pillar }) => config.options.get("test.foo") ?? pillar().get("test.foo") ?? "unconfigured",
});

export const random_hash = defineFunction({
  doc: "Return the hash of a random number.",
  args: {
    size: arg.integer("The largest number.", 0).default(9999999999),
    hash_type: arg.oneOf("The hash.", ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"]).default("sha256"),
  },
  run({ size, hash_type }) {
    const [random = 0n] = crypto.getRandomValues(new BigUint64Array(1));
    return Bun.CryptoHasher.hash(hash_type, String(random % BigInt(size + 1)), "hex");
  },
});

export const provider = defineFunction({
  doc: "Return the name of the Salt module that would serve a module on this host, or '' if there is none.",
  example: "service",
  args: { module: arg.string("The module.") },
  run({ module }, { registry, grains }) {
    if (!registry.functionNames().some((name) => name.startsWith(`${module}.`))) return "";
    const { providerOf }: typeof import("./provider.ts") = require("./provider.ts");
    return providerOf(module, grains);
  },
});

export const providers = defineFunction({
  doc: "Return each module that has functions, under the name that `test.provider` gives for it.",
  args: {},
  run(_, { registry, grains }) {
    const { providerOf }: typeof import("./provider.ts") = require("./provider.ts");
    const modules = registry.functionNames().map((name) => name.slice(0, name.indexOf(".")));
    return new Map(modules.map((module) => [providerOf(module, grains) || module, module]));
  },
});

export {
  attempt as try,
  random_hash as rand_str,
  returnArguments as arg,
  returnFalse as false,
  returnTrue as true,
  versions_report as versions,
};
