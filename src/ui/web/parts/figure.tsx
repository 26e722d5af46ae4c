/** Charts and their legends. */

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { drawChart } from "../../shared/charts/chart.js";
import { type FigureProps, usePage } from "../state/page.js";

/**
 * Draws a chart with the current page's renderer. The web app fits the chart to the available width, and the HTML
 * report uses fixed widths.
 */
export function Figure(props: FigureProps): JSX.Element {
  const page = usePage();
  return <page.Figure {...props} />;
}

/** Draws a chart in the browser at the width of its container, and redraws it when the window is resized. */
export function MeasuredFigure({ chart }: FigureProps): JSX.Element {
  const frame = useRef<HTMLElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(frame.current?.clientWidth ?? 0);
    measure();
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  }, []);
  useLayoutEffect(() => {
    if (width === 0) return;
    const svg = drawChart(chart, width, document);
    // An unchanged chart stays in place, since replacing it would close a tooltip that is being read.
    if (!svg.isEqualNode(frame.current?.firstChild ?? null)) frame.current?.replaceChildren(svg);
  }, [chart, width]);
  return <figure ref={frame} aria-label={chart.label} />;
}

export function Swatch({ colour }: { colour: string }): JSX.Element {
  return <i class="swatch" style={{ background: colour }} />;
}

export function Legend({ of }: { of: readonly (readonly [name: string, colour: string])[] }): JSX.Element {
  return (
    <ul class="legend">
      {of.map(([name, colour]) => (
        <li key={name}>
          <Swatch colour={colour} />
          {name}
        </li>
      ))}
    </ul>
  );
}
