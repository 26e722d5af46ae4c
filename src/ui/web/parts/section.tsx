import type { ComponentChildren, JSX } from "preact";
import { printable } from "../../words/printable.js";
import type { Toned } from "../../words/tone.js";

type Props = {
  readonly title: string;
  readonly note?: ComponentChildren;
  readonly controls?: ComponentChildren;
  readonly children?: ComponentChildren;
};

export function Heading({ title, note, controls, children }: Props): JSX.Element {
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

export function Words({ text, tone }: Toned): JSX.Element {
  return <span class={tone}>{text}</span>;
}
