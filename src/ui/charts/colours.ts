/** Each colour has one meaning. `theme.ts` gives their values. */

import type { Cause } from "../../core/causes/causes.js";

export const [AGENT, HUMAN, REST, ACCENT] = ["var(--agent)", "var(--human)", "var(--rest)", "var(--ink)"];
export const GRID = { stroke: "var(--rule)", strokeOpacity: 1 };

export function causeColour(cause: Cause | `${Cause}_s`): string {
  return `var(--${cause.replace(/(?:_inferred)?(?:_s)?$/, "")})`;
}

export const COLOURED_PROJECTS = 5;

/** `ranked` has the most active first. */
export function projectColour(project: string | null, ranked: readonly { readonly key: string | null }[]): string {
  const rank = ranked.findIndex(({ key }) => key === project);
  return rank >= 0 && rank < COLOURED_PROJECTS ? `var(--project-${rank + 1})` : REST;
}
