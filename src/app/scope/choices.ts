import { distinctOfTurns } from "../../store/queries.js";
import type { Scope } from "./scope.js";
import { idsOf, isTargeted } from "./scope.js";

/** What the filters can be set to. Models and branches are those of the target. */
export type Choices = Readonly<Record<"projects" | "clients" | "sources" | "models" | "branches", readonly string[]>>;

export async function choicesIn(scope: Scope): Promise<Choices> {
  const { history, store } = scope;
  const ids = idsOf(history.chats.filter((chat) => isTargeted({ ...scope, filter: null }, chat)));
  const sorted = (names: readonly string[]): string[] => [...new Set(names)].sort((a, b) => a.localeCompare(b));
  return {
    projects: sorted(history.chats.map(({ project }) => project.name)),
    clients: sorted(history.chats.flatMap(({ client }) => client ?? [])),
    sources: sorted(history.chats.map(({ source }) => source)),
    models: sorted(await distinctOfTurns(store.db, "model", ids)),
    branches: sorted(await distinctOfTurns(store.db, "branch", ids)),
  };
}
