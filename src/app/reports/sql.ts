import { deriveDetails } from "../../store/derivation/details.js";
import { runUserQuery } from "../../store/queries/user-query.js";
import { withScope } from "../scope/open-scope.js";
import { SCOPE_OPTIONS, SYNC_OPTION } from "../scope/options.js";
import type { FlatRow } from "../scope/report.js";
import { defineUseCase } from "../use-case.js";

/** SQLite has integers that are too large for a number. */
export type QueryRow = Readonly<Record<string, FlatRow[string] | bigint>>;

export const sqlQuery = defineUseCase({
  name: "sql",
  summary: "Ask the store your own question",
  options: {
    query: {
      positional: true,
      required: true,
      describe: "One statement that reads nem_chats, nem_turns, nem_intervals or nem_calls",
    },
    ...SYNC_OPTION,
    demo: SCOPE_OPTIONS.demo,
  },
  run: (host, values) =>
    withScope(host, values, async ({ store }): Promise<{ columns: string[]; rows: QueryRow[] }> => {
      await deriveDetails(store);
      const result = runUserQuery(store.db, values.query);
      // A join can give two columns one name, and a row has room for one.
      const columns = result.columns.map((name, place) =>
        result.columns.indexOf(name) < place ? `${name}:${place + 1}` : name,
      );
      return {
        columns,
        rows: result.rows.map((row) => Object.fromEntries(columns.map((name, place) => [name, row[place] ?? null]))),
      };
    }),
});
