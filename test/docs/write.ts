// What scripts/docs runs.
import { pathOf, REFERENCE_PAGES } from "./pages.ts";

for (const [name, generate] of Object.entries(REFERENCE_PAGES)) {
  await Bun.write(pathOf(name), generate());
  console.log(`Wrote docs/${name}`);
}
