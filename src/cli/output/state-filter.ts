// With `state_output: filter`, a state function's own `exclude=` and `terse=` name the results to hide or shorten.
import type { OutputSettings } from "../../config/output.ts";

export function withStateFilter(settings: OutputSettings, words: readonly string[]): OutputSettings {
  const given = (name: string) => words.findLast((word) => word.startsWith(`${name}=`))?.match(/True|False|None/g);
  return {
    ...settings,
    state_output_exclude: given("exclude") ?? settings.state_output_exclude,
    state_output_terse: given("terse") ?? settings.state_output_terse,
  };
}
