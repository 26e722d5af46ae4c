import type { ComponentChildren, JSX } from "preact";

type LinkProps = {
  readonly href: string | undefined;
  /** The link has the colour of the text around it. */
  readonly isPlain?: true;
  readonly children: ComponentChildren;
};

/** A link, or only its text where there is nowhere to go. */
export function Link({ href, isPlain, children }: LinkProps): JSX.Element {
  if (href === undefined) return <>{children}</>;
  return (
    <a href={href} class={isPlain && "plain"}>
      {children}
    </a>
  );
}
