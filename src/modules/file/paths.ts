// Functions on the text of paths, by Python's rules, which differ from Node's at final and repeated slashes.
import { normalize } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";

const onPath = (doc: string, convert: (path: string) => string) =>
  defineFunction({
    doc,
    example: "/etc/ssh/sshd_config",
    args: { path: arg.string("The path.") },
    run: ({ path }) => convert(path),
  });

const withoutFinalSlashes = (path: string): string => path.replace(/(?<=[^/])\/+$/, "");

export const basename = onPath("Return what follows a path's last slash.", (path) =>
  path.slice(path.lastIndexOf("/") + 1),
);

export const dirname = onPath("Return what comes before a path's last slash.", (path) =>
  withoutFinalSlashes(path.slice(0, path.lastIndexOf("/") + 1)),
);

export const normpath = onPath("Return a path without its `.`, its `..` and its repeated slashes.", (path) => {
  // POSIX lets exactly two leading slashes mean something else than one.
  const extraSlash = /^\/\/(?!\/)/.test(path) ? "/" : "";
  return extraSlash + withoutFinalSlashes(normalize(path));
});

export const join = defineFunction({
  doc: "Join the parts of a path. An absolute part starts it afresh.",
  example: "/srv app conf",
  args: { parts: arg.rest("The parts.") },
  run({ parts }) {
    if (parts.length === 0 || !parts.every((part) => typeof part === "string")) {
      throw new ArgumentFailure("It takes one or more texts.");
    }
    return parts.reduce((path, part) => {
      if (part.startsWith("/")) return part;
      return path === "" || path.endsWith("/") ? path + part : `${path}/${part}`;
    });
  },
});
