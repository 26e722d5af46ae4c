/**
 * The filters that choose turns. Each is a flag of every report, a parameter of the web API, a control in the app and a
 * condition of the one query that reports start from. A filter's name is that of a text column of the store's `turns`.
 */
export const TURN_FILTERS = {
  model: { label: "Model", matches: "part", describe: "Only turns of this model, or of all with this in their name" },
  branch: { label: "Branch", matches: "whole", describe: "Only turns on this git branch" },
} as const satisfies Record<string, TurnFilter>;

type TurnFilter = {
  readonly label: string;
  /** With `part`, the typed text may match part of a value, as `opus` matches a model's full name. */
  readonly matches: "part" | "whole";
  readonly describe: string;
};

export type FilterName = keyof typeof TURN_FILTERS;

export const FILTER_NAMES = Object.keys(TURN_FILTERS).filter((name): name is FilterName => name in TURN_FILTERS);

/** The names that equal what was typed or, if none does, the names that contain it. Letter case does not matter. */
export function matchTypedName(typed: string, names: readonly string[]): string[] {
  const wanted = typed.trim().toLowerCase();
  const exact = names.filter((name) => name.toLowerCase() === wanted);
  return exact.length > 0 ? exact : names.filter((name) => name.toLowerCase().includes(wanted));
}
