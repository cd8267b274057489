// The pprint outputter.
import { prettyText } from "../../render/jinja/python/pretty.ts";
import type { Outputter } from "./style.ts";

export const pprint: Outputter = (data, style) => style.safe(prettyText(data));
