/** Files that setup writes whole: the skill, and the hooks of agents that load them from a folder. */

import { existsSync } from "node:fs";
import { hashKey } from "../../core/hash.js";
import type { Setup } from "./setup.js";

type OwnFileOptions = {
  /** The folders that setup may have to make for the file, the innermost first. */
  readonly folders: readonly string[];
  /** Written in place of removing the file, if the user has linked it. The agent must load it without error or effect. */
  readonly emptyText: string;
};

/**
 * Plans an edit of one such file. When the file is removed, so are the folders that setup made for it, but not those
 * that were there before.
 */
export function editOwnFile(
  { plan, journal, undo }: Setup,
  path: string,
  { folders, emptyText }: OwnFileOptions,
  edit: (before: string | null) => string | null,
): void {
  const isNewFile = !undo && !existsSync(path);
  const ownFolders = journal.edit(path, (notes) => {
    const own: string[] = [];
    for (const [depth, folder] of folders.entries()) {
      const place = ["folders", depth];
      if (isNewFile) notes.setOwn(place, !existsSync(folder) || notes.isOwn(place) === true);
      // A folder of which the journal knows nothing counts as setup's. It is removed only if it is empty.
      if (notes.isOwn(place) ?? true) own.push(folder);
    }
    return own;
  });
  plan.edit(path, edit, { ownFolders, emptyText });
}

/**
 * The hashes of every skill and plugin that any release has written. A file with another text has been edited by the
 * user, and is neither replaced nor removed. When a text changes, its new hash is added here and the old one stays.
 */
const WRITTEN_TEXT_HASHES: ReadonlySet<number> = new Set([
  196838909683607, // The skill of 0.1
  17336273593726, // The skill of 0.2
  231829390903174, // The empty skill
  182888883233847, // pi's extension of 0.2, with no command
  228064989253080, // OpenCode's plugin of 0.2, with no command
  114089817533303, // OpenCode's plugin with one variable to a declaration, with no command
  179615430862137, // pi's extension that tells of compactions, with no command
]);

/**
 * Whether a skill or a plugin is still as some release wrote it. Line endings do not count, since git may change them.
 */
export function isAsWritten(text: string): boolean {
  return WRITTEN_TEXT_HASHES.has(hashKey(text.replaceAll("\r\n", "\n")));
}
