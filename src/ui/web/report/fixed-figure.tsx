import { parseHTML } from "linkedom";
import type { JSX } from "preact";
import { type Chart, drawChart } from "../../charts/draw.js";
import type { FigureProps } from "../page.js";

const { document } = parseHTML("<html></html>");

const WIDE_PX = 920;
const NARROW_PX = 360;
const HALF_PX = 420;

/** With no script, the text of a wide chart cannot stay readable at every width, so the report has it twice. */
export function FixedFigure({ chart, isHalf }: FigureProps): JSX.Element {
  return (
    <figure aria-label={chart.label}>
      {isHalf ? (
        <Drawing chart={chart} widthPx={HALF_PX} is="half" />
      ) : (
        <>
          <Drawing chart={chart} widthPx={WIDE_PX} is="wide" />
          <Drawing chart={chart} widthPx={NARROW_PX} is="narrow" />
        </>
      )}
    </figure>
  );
}

function Drawing({ chart, widthPx, is }: { chart: Chart; widthPx: number; is: string }): JSX.Element {
  const svg = drawChart(chart, widthPx, document).outerHTML;
  // Only attributes are shortened: a number in a title is the user's text.
  const shortened = svg.replace(/<[^>]+>/g, (tag) => tag.replace(/(\.\d\d)\d+/g, "$1"));
  return <div class={is} dangerouslySetInnerHTML={{ __html: shortened }} />;
}
