// The arguments that the service functions and states share.
import { arg } from "../../value/arg.ts";
import { textOrOff } from "../file/arguments.ts";

export function serviceName(doc: string) {
  const { convert } = arg.string(doc).parts;
  return arg.custom(doc, "a service's name, with no leading dash, slash or control character", (value) => {
    const name = convert(value);
    return name && /^[^-./\p{Cc}][^/\p{Cc}]*$/u.test(name) ? name : undefined;
  });
}

export const name = serviceName("The service.");
export const sig = textOrOff("Without systemd: a regular expression to look for in command lines, instead of asking.");
export const runtime = arg.boolean("The mask that lasts only until the next boot.").default(false);
export const root = arg.unsupported("Run `systemctl --root` with cmd.run.", "");
export const no_block = arg.boolean("With systemd: do not wait for the service.").default(false);

export const unmaskArgs = {
  unmask: arg.boolean("With systemd: remove a lasting mask first.").default(false),
  unmask_runtime: arg.boolean("With systemd: remove a mask that lasts until the next boot first.").default(false),
};
