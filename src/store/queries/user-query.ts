/** Runs the user's own SQL for `nem sql`, read-only. */

import { groupThousands } from "../../core/numbers.js";
import { explainError, Failure, getErrorCode, UsageError } from "../../platform/errors.js";
import { getConnection } from "../driver.js";
import type { Db } from "../schema.js";
import { VIEW_COLUMNS } from "./views.js";

export type QueryResult = { readonly columns: readonly string[]; readonly rows: readonly (readonly Value[])[] };

/** A cell of a result. An integer is a `bigint` only where a number would round it, and a blob is given in hex. */
type Value = string | number | bigint | null;

/** The limit that stops a query which never ends, such as a recursive one with no `limit`. */
const MOST_ROWS = 2_000_000;

/** Runs one statement of the user's, which may only read. */
export function runUserQuery(db: Db, query: string): QueryResult {
  const sqlite = getConnection(db);
  // `query_only` is set before the statement is prepared, since some pragmas take effect as soon as they are prepared.
  sqlite.pragma("query_only = on");
  try {
    const statement = sqlite.prepare<[], (Value | Buffer)[]>(query);
    if (!statement.reader || !statement.readonly)
      throw new UsageError("the query would change something, or gives no rows. `nem sql` only reads.");
    const rows: Value[][] = [];
    for (const row of statement.raw().safeIntegers().iterate()) {
      rows.push(row.map(toValue));
      if (rows.length > MOST_ROWS)
        throw new Failure(`the query gives more than the limit of ${groupThousands(MOST_ROWS)} rows. Add a LIMIT.`);
    }
    return { columns: statement.columns().map(({ name }) => name), rows };
  } catch (error) {
    // better-sqlite3 throws a RangeError or a TypeError for several statements, for none, and for a parameter.
    const isInQuery =
      /^SQLITE_(?:ERROR|READONLY$|TOOBIG|MISMATCH)/.test(getErrorCode(error)) ||
      error instanceof RangeError ||
      error instanceof TypeError;
    if (!isInQuery) throw error;
    throw new UsageError(`the query failed: ${explainError(error)}. ${describeViews(query)}`);
  } finally {
    sqlite.pragma("query_only = off");
  }
}

function toValue(cell: Value | Buffer): Value {
  if (Buffer.isBuffer(cell)) return cell.toString("hex");
  return typeof cell === "bigint" && Number.isSafeInteger(Number(cell)) ? Number(cell) : cell;
}

/** A hint for a query that failed: the columns of the views that it names, or else the names of all views. */
function describeViews(query: string): string {
  const named = Object.entries(VIEW_COLUMNS).filter(([view]) => query.toLowerCase().includes(view));
  if (named.length === 0) return `The views are ${Object.keys(VIEW_COLUMNS).join(", ")}.`;
  return named.map(([view, columns]) => `${view} has ${columns.join(", ")}.`).join(" ");
}
