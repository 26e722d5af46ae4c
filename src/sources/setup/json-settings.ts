import { type JsonFile, NO_SETTINGS } from "../../platform/json-file.js";
import type { UndoableEdits } from "./journal.js";
import type { Setup } from "./setup.js";

/** Plans an edit of an agent's JSON settings. */
export function editJsonSettings(
  { plan, journal, undo }: Setup,
  path: string,
  edit: (file: JsonFile, places: UndoableEdits) => void,
  { isPrivate }: { readonly isPrivate?: true } = {},
): void {
  const editText = (before: string | null): string | null => {
    // A file that setup has never touched need not be valid, and so cannot hold up the undo of the others.
    const isUntouched = !journal.knows(path) && !before?.includes("nem.cjs");
    return undo && (before === null || isUntouched) ? before : journal.editJson(path, before, edit);
  };
  plan.edit(path, editText, { isPrivate, emptyText: NO_SETTINGS });
}
