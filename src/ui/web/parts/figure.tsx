import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Chart } from "../../charts/draw.js";
import { draw } from "../../charts/draw.js";

/** Draws a chart at the width that it is given. */
export function Figure({ chart }: { chart: Chart }): JSX.Element {
  const [frame, [width, setWidth]] = [useRef<HTMLElement>(null), useState(0)];
  useLayoutEffect(() => {
    const measure = (): void => setWidth(frame.current?.clientWidth ?? 0);
    measure();
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  }, []);
  useLayoutEffect(() => {
    if (width === 0) return;
    const svg = draw(chart, width, document);
    // To replace it with its like would take away a tooltip that is being read.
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
