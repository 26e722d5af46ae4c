import { finishKilledChanges } from "../platform/editing/file-transaction.js";
import { explainError } from "../platform/errors.js";
import { listFolder } from "../platform/files/atomic-file.js";
import { removeOldCopies } from "../sources/setup/data-files.js";
import type { Host } from "./host.js";

/**
 * Finishes a change of settings files that was killed midway, and removes old copies of settings. Every command does
 * this first.
 */
export function clearSetupLeftovers({ dataFolder, warn, systemNow }: Host): void {
  const names = listFolder(dataFolder);
  try {
    for (const problem of finishKilledChanges(dataFolder, names, systemNow())) warn(problem);
    removeOldCopies(dataFolder, names);
  } catch (error) {
    warn(`cannot clear what \`nem setup\` left in ${dataFolder}: ${explainError(error)}`);
  }
}
