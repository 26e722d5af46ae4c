import { openScope } from "../scope/open-scope.js";
import { SCOPE_OPTIONS } from "../scope/options.js";
import { defineUseCase } from "../use-case.js";
import type { FlatRow } from "./tables.js";
import { TABLE_KINDS, TABLES } from "./tables.js";
import type { TraceEvent } from "./trace.js";
import { streamTraceEvents } from "./trace.js";

/** Its parts are made as they are read. The store stays open until the last. */
export type Exported =
  | { readonly columns: readonly string[]; readonly rows: AsyncIterable<FlatRow> }
  | { readonly trace: AsyncIterable<TraceEvent> };

export const exportRows = defineUseCase({
  name: "export",
  summary: "Write turns, calls, days and more as CSV, or a trace for Perfetto",
  options: {
    kind: { choices: [...TABLE_KINDS, "trace"], describe: "What each row is. By default, a turn" },
    ...SCOPE_OPTIONS,
  },
  async run(host, { kind = "turns", ...values }): Promise<Exported> {
    const scope = await openScope(host, values);
    async function* closing<Part>(parts: AsyncIterable<Part>): AsyncIterable<Part> {
      try {
        yield* parts;
      } finally {
        await scope.store.close();
      }
    }
    return kind === "trace"
      ? { trace: closing(streamTraceEvents(scope)) }
      : { columns: TABLES[kind].columns, rows: closing(TABLES[kind].rows(scope)) };
  },
});
