import { parseHTML } from "linkedom";
import { type Chart, draw } from "../../charts/draw.js";
import { Html, html } from "./markup.js";

const { document } = parseHTML("<html></html>");

const [WIDE, NARROW, HALF] = [920, 360, 420];

function svgOf(chart: Chart, width: number): Html {
  // Only attributes are shortened: a number in a title is the user's text.
  return new Html(
    draw(chart, width, document).outerHTML.replace(/<[^>]+>/g, (tag: string) => tag.replace(/(\.\d\d)\d+/g, "$1")),
  );
}

export function halfFigure(chart: Chart): Html {
  return html`<figure aria-label="${chart.label}">${svgOf(chart, HALF)}</figure>`;
}

/** With no script, the text of one chart cannot stay readable at every width, so the page has it twice. */
export function wideFigure(chart: Chart): Html {
  return html`<figure aria-label="${chart.label}"><div class="wide">${svgOf(chart, WIDE)}</div><div class="narrow">${svgOf(chart, NARROW)}</div></figure>`;
}
