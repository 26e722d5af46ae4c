import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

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
