import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useAbout } from "../state/page.js";
import type { Fetched } from "../state/request.js";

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

/** For a slow part at the foot of a view. It is asked for when it is about to be seen. */
export function WhenNear({ children }: { children: ComponentChildren }): JSX.Element {
  const [[isNear, setNear], place] = [useState(false), useRef<HTMLDivElement>(null)];
  useEffect(() => {
    const observer = new IntersectionObserver((seen) => seen.some((one) => one.isIntersecting) && setNear(true), {
      rootMargin: "400px",
    });
    if (place.current) observer.observe(place.current);
    return () => observer.disconnect();
  }, []);
  return <div ref={place}>{isNear && children}</div>;
}
