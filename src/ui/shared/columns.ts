/** The columns that the terminal and the web both show. Each side spreads one into its own column, and adds layout. */

import type { Tone } from "./figures.js";
import { UNKNOWN } from "./figures.js";

export type SharedColumn<Row> = {
  readonly head: string;
  /** The cell's text. A column whose cells are all empty is left out. */
  readonly cell: (row: Row) => string;
  readonly tone?: (row: Row) => Tone | undefined;
  /** Figures are set to the right. */
  readonly right?: true;
};

export type NumberColumn<Row> = SharedColumn<Row> & { readonly value: (row: Row) => number | null };

/** A column of instants. Each side writes them as it writes all its dates. */
export type InstantColumn<Row> = { readonly head: string; readonly instant: (row: Row) => string | null };

export function numberColumn<Row>(
  head: string,
  value: (row: Row) => number | null,
  format: (value: number) => string,
  textForNull: string = UNKNOWN,
): NumberColumn<Row> {
  return {
    head,
    value,
    right: true,
    cell(row) {
      const figure = value(row);
      return figure === null ? textForNull : format(figure);
    },
  };
}

/** The same column for rows of another shape. Its cell is empty where `select` finds nothing. */
export function selectColumn<Row, Part>(
  { head, cell, tone, right }: SharedColumn<Part>,
  select: (row: Row) => Part | undefined,
): SharedColumn<Row> {
  return {
    head,
    right,
    cell(row) {
      const part = select(row);
      return part === undefined ? "" : cell(part);
    },
    tone(row) {
      const part = select(row);
      return part === undefined ? undefined : tone?.(part);
    },
  };
}

export const PROJECT_COLUMN: SharedColumn<{ readonly project?: string | null }> = {
  head: "Project",
  cell: ({ project }) => project ?? "",
};

export const SOURCE_COLUMN: SharedColumn<{ readonly source: string }> = {
  head: "Source",
  cell: ({ source }) => source,
};

export const STARTED_COLUMN: InstantColumn<{ readonly started_at: string | null }> = {
  head: "Started",
  instant: ({ started_at }) => started_at,
};
