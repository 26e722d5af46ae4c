import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { groupThousands } from "../../../core/numbers.js";
import { printable } from "../../../core/printable.js";
import type { SharedColumn } from "../../shared/columns.js";
import { usePage } from "../state/page.js";
import { Swatch } from "./figure.js";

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

export type Column<Row> = Omit<SharedColumn<Row>, "cell"> & {
  readonly cell: (row: Row) => ComponentChildren;
  /** What a table that can be sorted sorts by. */
  readonly value?: (row: Row) => number | string | null;
  readonly link?: (row: Row) => string | undefined;
  readonly colour?: string;
  /** Its classes. `main` takes the spare width, and a `minor` one goes in a narrow window. */
  readonly is?: string;
};

type Props<Row> = {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly total?: Row;
  /** How many rows are shown at first. The report shows no more. */
  readonly first?: number;
  /** The head that it is sorted by unless the address names another. A view has one such table at most. */
  readonly sorted?: string;
};

const MORE_ROWS = 200;

/** Columns with nothing in them are left out, as in the terminal. */
export function Table<Row>({ label, columns: all, rows, total, first = 12, sorted }: Props<Row>): JSX.Element {
  const { address } = usePage();
  const [most, setMost] = useState(address?.remembered(label) ?? first);
  const showMore = (): void => {
    address?.remember({ [label]: most + MORE_ROWS });
    setMost(most + MORE_ROWS);
  };
  const columns = all.filter(({ cell }) => rows.length === 0 || rows.some((row) => cell(row) !== ""));
  const order = sorted && (address?.param("sort") ?? sorted);
  const by = columns.find(({ head }) => head === order?.replace(/^-/, ""));
  const sign = order?.startsWith("-") ? -1 : 1;
  const sortValue = by?.value;
  const ordered = sortValue ? rows.toSorted((a, b) => sign * compare(sortValue(a), sortValue(b))) : rows;
  const cells = (row: Row): JSX.Element[] =>
    columns.map((column) => <Cell key={column.head} column={column} row={row} />);
  const heading = (column: Column<Row>): ComponentChildren => {
    const isAscending = column === by ? sign < 0 : !column.right;
    return address && sorted && column.value ? (
      <a href={address.linkHere({ sort: `${isAscending ? "" : "-"}${column.head}` })} data-replace>
        {column.head}
      </a>
    ) : (
      column.head
    );
  };
  const rowsLeft = rows.length - most;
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
                  class={classesOf(column)}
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
      {rowsLeft > 0 &&
        (address ? (
          <button type="button" class="more" onClick={showMore}>
            Show more ({groupThousands(rowsLeft)} left)
          </button>
        ) : (
          <p class="more">And {groupThousands(rowsLeft)} more.</p>
        ))}
    </>
  );
}

function Cell<Row>({ column, row }: { column: Column<Row>; row: Row }): JSX.Element {
  const content = column.cell(row);
  return (
    <td class={classesOf(column, column.tone?.(row))}>
      {content !== "" && (
        <Link href={column.link?.(row)} isPlain={column.right}>
          {typeof content === "string" ? printable(content) : content}
        </Link>
      )}
    </td>
  );
}

function classesOf<Row>({ right, is }: Column<Row>, tone?: string): string | undefined {
  return [!right && "text", is, tone].filter(Boolean).join(" ") || undefined;
}

/** An unknown value comes before all others. */
function compare(a: number | string | null, b: number | string | null): number {
  if (a === null || b === null) return Number(b === null) - Number(a === null);
  return typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(String(b));
}
