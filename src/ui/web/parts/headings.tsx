import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { printable } from "../../../core/printable.js";
import type { Toned } from "../../shared/figures.js";

type Props = {
  readonly title: string;
  readonly note?: ComponentChildren;
  readonly controls?: ComponentChildren;
  readonly children?: ComponentChildren;
};

/** One that `isName` names the tab too, for bookmarks. */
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

/** `waiting` is null while the page cannot tell. */
type Parts = { waiting: number | null; view: string; heading: string };

const parts: Parts = { waiting: 0, view: "", heading: "" };

/** The frame and the view each set their part of the tab's title. */
export function setTitle(some: Partial<Parts>): void {
  const { waiting, view, heading } = Object.assign(parts, some);
  // A title with no count would read as an all-clear.
  const names = [waiting === null && "Out of date", heading, view, "nem"];
  document.title = `${waiting ? `(${waiting}) ` : ""}${names.filter(Boolean).join(" · ")}`;
}
