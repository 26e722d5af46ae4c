import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { grouped } from "../../../core/format.js";
import { linkHere, param, remember, remembered } from "../address.js";
import { Swatch } from "./figure.js";

export type Column<Row> = {
  readonly head: string;
  readonly colour?: string;
  cell(row: Row): ComponentChildren;
  /** `text` is set to the left, and `main` also takes the spare width. A `minor` one goes in a narrow window. */
  readonly is?: string;
  sortBy?(row: Row): number | string;
};

type Props<Row> = {
  readonly label: string;
  readonly columns: readonly (Column<Row> | false)[];
  readonly rows: readonly Row[];
  readonly total?: Row;
  /** How many rows are shown at first. */
  readonly first?: number;
  /** The head that it is sorted by unless the address names another. A view has one such table at most. */
  readonly sorted?: string;
};

const MORE_ROWS = 200;

export function Table<Row>({ label, columns: all, rows, total, first = 12, sorted }: Props<Row>): JSX.Element {
  const [most, setMost] = useState(remembered(label) ?? first);
  const showMore = (): void => {
    remember({ [label]: most + MORE_ROWS });
    setMost(most + MORE_ROWS);
  };
  const columns = all.filter((column) => column !== false);
  const order = sorted && (param("sort") ?? sorted);
  const by = columns.find(({ head }) => head === order?.replace(/^-/, ""));
  const sign = order?.startsWith("-") ? -1 : 1;
  const ordered = by?.sortBy ? rows.toSorted((a, b) => sign * compare(by.sortBy?.(a) ?? 0, by.sortBy?.(b) ?? 0)) : rows;
  const cells = (row: Row): JSX.Element[] =>
    columns.map(({ head, cell, is }) => (
      <td key={head} class={is}>
        {cell(row)}
      </td>
    ));
  const heading = (column: Column<Row>): ComponentChildren => {
    const isAscending = column === by ? sign < 0 : Boolean(column.is?.match(/text|main/));
    return sorted && column.sortBy ? (
      <a href={linkHere({ sort: `${isAscending ? "" : "-"}${column.head}` })} data-replace>
        {column.head}
      </a>
    ) : (
      column.head
    );
  };
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be in reach of the keyboard */}
      <section class="scroll" aria-label={`Table: ${label}`} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {columns.map((column) => (
                <th
                  key={column.head}
                  class={column.is}
                  aria-sort={column === by ? (sign > 0 ? "ascending" : "descending") : undefined}
                >
                  {column.colour && <Swatch colour={column.colour} />}
                  {heading(column)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {ordered.slice(0, most).map((row, index) => (
              <tr key={index}>{cells(row)}</tr>
            ))}
          </tbody>
          {total !== undefined && (
            <tfoot>
              <tr>{cells(total)}</tr>
            </tfoot>
          )}
        </table>
      </section>
      {rows.length > most && (
        <button type="button" class="more" onClick={showMore}>
          Show more ({grouped(rows.length - most)} left)
        </button>
      )}
    </>
  );
}

function compare(a: number | string, b: number | string): number {
  return typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(String(b));
}
