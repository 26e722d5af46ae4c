import { groupBy } from "../../core/group-by.js";
import { distinctOfTurns, turnsWith } from "../../store/queries.js";
import type { Db } from "../../store/schema.js";

/** What `--model` and `--branch` keep: the ordinals of turns, by chat. */
export type TurnFilter = { readonly names: readonly string[]; readonly kept: ReadonlyMap<string, ReadonlySet<number>> };

export async function turnFilterOf(
  db: Db,
  { model, branch }: { readonly model?: string; readonly branch?: string },
): Promise<TurnFilter | null> {
  if (model === undefined && branch === undefined) return null;
  const models = model === undefined ? undefined : namesMeant(model, await distinctOfTurns(db, "model"));
  const byChat = groupBy(await turnsWith(db, models, branch), ({ chat }) => chat);
  return {
    names: [model, branch && `branch ${branch}`].flatMap((name) => name ?? []),
    kept: new Map([...byChat].map(([chat, turns]) => [chat, new Set(turns.map(({ ordinal }) => ordinal))])),
  };
}

/** The name itself or, if there is none, all that have it in them. Letter case does not matter. */
export function namesMeant(typed: string, names: readonly string[]): string[] {
  const wanted = typed.trim().toLowerCase();
  const exact = names.filter((name) => name.toLowerCase() === wanted);
  return exact.length > 0 ? exact : names.filter((name) => name.toLowerCase().includes(wanted));
}
