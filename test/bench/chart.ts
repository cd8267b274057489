// Draws each comparison as two bars, with Salt's as the full width.
import { amountOf, type Comparison, rounded, withUnit } from "./comparison.ts";

const WIDTH = 860;
const BARS_LEFT = 320;
const BAR_WIDTH = 370;
const BAR_HEIGHT = 13;
const ROW_HEIGHT = 44;
const TOP = 52;
const MARGIN = 20;

// It has a background of its own, since an image cannot know the colour of the page that shows it.
const STYLE = `text { font: 13px system-ui, sans-serif; fill: #1f2328 } .gain { font-weight: 600; text-anchor: end }
.card { fill: #fff; stroke: #d1d9e0 } .salt { fill: #9aa4af } .saltbox { fill: #0969da }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .card { fill: #0d1117; stroke: #3d444d } .salt { fill: #6e7781 } .saltbox { fill: #4493f8 }
}`;

const text = (x: number, y: number, content: string, style = "") =>
  `<text x="${x.toFixed(0)}" y="${y}"${style && ` class="${style}"`}>${Bun.escapeHTML(content)}</text>`;

const bar = (x: number, y: number, width: number, side: string, label: string) =>
  `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${BAR_HEIGHT}" rx="2" class="${side}"/>${text(x + width + 6, y + 11, label)}`;

function row({ work, unit, figures }: Comparison, index: number) {
  const [salt, ours] = [figures.salt, figures.saltbox].map(amountOf);
  const y = TOP + index * ROW_HEIGHT;
  const scale = BAR_WIDTH / Math.max(salt, ours);
  return [
    text(MARGIN, y + 19, work.replaceAll("`", "")),
    bar(BARS_LEFT, y, salt * scale, "salt", withUnit(salt, unit)),
    bar(BARS_LEFT, y + BAR_HEIGHT + 2, ours * scale, "saltbox", withUnit(ours, unit)),
    text(WIDTH - MARGIN, y + 19, `${rounded(salt / ours)}×`, "gain"),
  ].join("");
}

export function chartOf(comparisons: readonly Comparison[]) {
  const height = TOP + comparisons.length * ROW_HEIGHT;
  return `${[
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    "<title>The time and memory of saltbox beside Salt's</title>",
    `<style>${STYLE}</style>`,
    `<rect x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="6" class="card"/>`,
    text(MARGIN, 29, "Each row has its own scale."),
    bar(BARS_LEFT, 18, BAR_HEIGHT, "salt", "Salt 3006"),
    bar(BARS_LEFT + 110, 18, BAR_HEIGHT, "saltbox", "saltbox"),
    text(WIDTH - MARGIN, 29, "Salt ÷ saltbox", "gain"),
    ...comparisons.map(row),
    "</svg>",
  ].join("\n")}\n`;
}
