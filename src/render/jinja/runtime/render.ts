// One render.
import type { JinjaEnvironment, JinjaSource, Rendered } from "../environment.ts";

export declare function renderJinja(source: JinjaSource, environment: JinjaEnvironment): Rendered;
