/** The headings of a view and of a section. */

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { printable } from "../../../core/printable.js";
import type { Toned } from "../../shared/formatting.js";
import { setTitle } from "../state/tab-title.js";

type Props = {
  readonly title: string;
  readonly note?: ComponentChildren;
  readonly controls?: ComponentChildren;
  readonly children?: ComponentChildren;
};

/** A view's heading. With `isName`, its title goes into the tab's title too, so that a bookmark has a useful name. */
export function Heading({ title, note, controls, children, isName }: Props & { isName?: true }): JSX.Element {
  useLayoutEffect(() => {
    setTitle({ heading: isName ? title : "" });
    return () => setTitle({ heading: "" });
  }, [title, isName]);
  return (
    <>
      <div class="heading">
        <div>
          <h1>{printable(title)}</h1>
          {note && <p>{note}</p>}
        </div>
        {controls && <div class="controls">{controls}</div>}
      </div>
      {children}
    </>
  );
}

export function Section({ title, note, controls, children }: Props): JSX.Element {
  return (
    <section class="card">
      <div class="heading">
        <div>
          <h2>{printable(title)}</h2>
          {note && <p>{note}</p>}
        </div>
        {controls && <div class="controls">{controls}</div>}
      </div>
      {children}
    </section>
  );
}

export function TonedText({ text, tone }: Toned): JSX.Element {
  return <span class={tone}>{text}</span>;
}
