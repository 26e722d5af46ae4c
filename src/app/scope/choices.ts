import { FILTER_NAMES, type FilterName } from "../../core/filters.js";
import { listTurnValues } from "../../store/report-queries.js";
import { NO_FILTERS, type Scope, toSelection } from "./scope.js";

/** What the target and the filters can be set to. */
export type Choices = Readonly<Record<"projects" | "clients" | "sources", readonly string[]>> & {
  /** The values that each filter on turns has in the target. */
  readonly filters: Readonly<Partial<Record<FilterName, readonly string[]>>>;
};

export async function listChoices(scope: Scope): Promise<Choices> {
  const { history, store } = scope;
  const sorted = (names: Iterable<string>): string[] => [...new Set(names)].sort((a, b) => a.localeCompare(b));
  const selection = toSelection({ ...scope, filters: NO_FILTERS });
  const filters: Partial<Record<FilterName, string[]>> = {};
  for (const name of FILTER_NAMES) filters[name] = sorted(await listTurnValues(store.db, selection, name));
  return {
    projects: sorted(history.chats.map(({ project }) => project.name)),
    clients: sorted(history.clients.values()),
    sources: sorted(history.chats.map(({ source }) => source)),
    filters,
  };
}
