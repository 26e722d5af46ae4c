import type { ComponentChildren, JSX } from "preact";
import { useAbout } from "../about.js";
import type { Fetched } from "../request.js";

type Props<Data> = {
  readonly from: Fetched<Data>;
  readonly isEmpty?: (data: Data) => boolean;
  readonly waiting?: string;
  readonly children: (data: Data) => ComponentChildren;
};

/** Shows a report, or why it is not there. */
export function Loaded<Data>({
  from: { data, error, warnings },
  isEmpty,
  waiting,
  children,
}: Props<Data>): JSX.Element {
  const { why_empty } = useAbout();
  if (error)
    return (
      <p class="problem" role="alert">
        {error}
      </p>
    );
  if (data === undefined) return <Waiting text={waiting} />;
  return (
    <>
      {warnings && <p class="notice">{warnings}</p>}
      {isEmpty?.(data) ? <p class="empty">{why_empty}</p> : children(data)}
    </>
  );
}

export function Waiting({ text = "Loading…" }: { text?: string }): JSX.Element {
  return (
    <p class="empty waiting" role="status">
      {text}
    </p>
  );
}
