// A job's context, as templates see it.
import type { RenderHost } from "../render/host.ts";
import type { Context } from "./context.ts";
import { callFunction } from "./function.ts";

export function renderHost(context: Context): RenderHost {
  const { config, registry, log } = context;
  // Spreading the context would read its lazy fields.
  const asTemplate: Context = Object.create(Object.prototype, {
    ...Object.getOwnPropertyDescriptors(context),
    caller: { value: "template", enumerable: true },
  });
  return {
    config,
    log,
    get grains() {
      return context.grains;
    },
    get files() {
      return context.files;
    },
    pillar: () => context.pillar(),
    hasModule: (name) => registry.hasModule(name),
    hasFunction: (name) => registry.findFunction(name) !== undefined,
    functionNames: () => registry.functionNames(),
    callFunction: (name, positional, keywords) => callFunction(asTemplate, name, positional, keywords),
  };
}
