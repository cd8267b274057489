// The yaml outputter.
import { dumpYaml } from "../../formats/yaml/dump.ts";
import type { Outputter } from "./style.ts";

export const yaml: Outputter = (data, style) => {
  const indent = style.settings.output_indent;
  const layout = indent !== undefined && indent < 0 ? { flowStyle: true } : { flowStyle: false, indent };
  return style.safe(dumpYaml(data, { ...layout, allowUnicode: true }));
};
