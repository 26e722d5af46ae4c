/**
 * The colours of the web app and the HTML report. Each is a CSS variable with one meaning, and `THEME` gives its
 * values.
 */

import type { Cause, MainCause } from "../../core/causes/causes.js";

/** Each cause's colours, in the order in which causes are shown. A narrow table has room for the first four. */
export const CAUSE_COLOURS: Readonly<Record<MainCause, { readonly light: string; readonly dark: string }>> = {
  model: { light: "#93b3ee", dark: "#4a6aa8" },
  tools: { light: "#14919b", dark: "#2fbcc6" },
  subagents: { light: "#7b5cd6", dark: "#a38bf0" },
  approval: { light: "#e0603a", dark: "#f07c58" },
  hooks: { light: "#5c7a99", dark: "#8fa9c4" },
  compaction: { light: "#27408b", dark: "#c3d2ff" },
  retries: { light: "#9a3b52", dark: "#c95a74" },
  unknown: { light: "#cdd3da", dark: "#454e59" },
};

function causeVariables(scheme: "light" | "dark"): string {
  return Object.entries(CAUSE_COLOURS)
    .map(([cause, colours]) => `--${cause}: ${colours[scheme]};`)
    .join(" ");
}

/** The CSS that defines the colours, light and dark, and that styles the charts. */
export const THEME = `
:root {
  color-scheme: light dark;
  --page: #fff; --card: #f3f5f8; --rule: #dde2e8; --ink: #1c2128; --soft: #57616c; --rest: #aab2bc; --link: #1f57b8;
  --agent: #3d6fd1; --human: #e6a532;
  ${causeVariables("light")}
  --project-1: #2f9467; --project-2: #d46ba3; --project-3: #a6763d; --project-4: #a9c245; --project-5: #753c78;
  --good: #17713f; --doubtful: #855a00; --bad: #b42318; --busy: #1f57b8; --quiet: #57616c;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #12161c; --card: #1b212a; --rule: #2f3742; --ink: #e4e8ee; --soft: #9ea9b5; --rest: #626c78; --link: #8db6ff;
    --agent: #5b8ff0; --human: #e9ae48;
    ${causeVariables("dark")}
    --project-1: #3fb07e; --project-2: #e083b6; --project-3: #b98a52; --project-4: #c0d665; --project-5: #96589a;
    --good: #5fd08f; --doubtful: #e9bd5c; --bad: #f9948a; --busy: #8db6ff; --quiet: #9ea9b5;
  }
}
svg { display: block; max-width: 100%; height: auto; color: var(--soft); font: 12px system-ui, sans-serif; }
figure { margin: 0; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin: 0 0 6px; padding: 0; list-style: none; font-size: 13px; }
.swatch { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; }
`;

export const AGENT_COLOUR = "var(--agent)";

export const HUMAN_COLOUR = "var(--human)";

/** For whatever has no colour of its own, such as the smaller projects together. */
export const NEUTRAL_COLOUR = "var(--rest)";

export const ACCENT_COLOUR = "var(--ink)";

export const GRID_STYLE = { stroke: "var(--rule)", strokeOpacity: 1 };

/**
 * The colour of a cause, given its name (`tools`) or its JSON key (`tools_s`). An inferred wait for approval has the
 * same colour as a recorded one.
 */
export function causeColour(cause: Cause | `${Cause}_s`): string {
  return `var(--${cause.replace(/(?:_inferred)?(?:_s)?$/, "")})`;
}

/** How many of the most active projects get a colour of their own. */
export const COLOURED_PROJECTS = 5;

/** Picks a project's colour by its position in `ranked`, which lists the most active project first. */
export function projectColour(project: string | null, ranked: readonly { readonly key: string | null }[]): string {
  const rank = ranked.findIndex(({ key }) => key === project);
  return rank >= 0 && rank < COLOURED_PROJECTS ? `var(--project-${rank + 1})` : NEUTRAL_COLOUR;
}
