/**
 * Table columns that the terminal and the web app share. Each of the two extends `SharedColumn` with its own layout
 * fields.
 */

import type { Tone } from "./formatting.js";
import { UNKNOWN } from "./formatting.js";

export type SharedColumn<Row> = {
  readonly head: string;
  /** The cell's text. A column whose cells are all empty is left out. */
  readonly cell: (row: Row) => string;
  readonly tone?: (row: Row) => Tone | undefined;
  /** Aligns the column to the right, as figures are. */
  readonly right?: true;
};

export type NumberColumn<Row> = SharedColumn<Row> & { readonly value: (row: Row) => number | null };

/** A column of ISO times. It has no `cell`, since the terminal and the web write dates differently. */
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

/** Adapts a column to rows of another shape. The cell is empty where `select` finds nothing. */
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
