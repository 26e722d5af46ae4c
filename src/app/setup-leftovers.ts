import { listFolder } from "../platform/atomic-file.js";
import { explainError } from "../platform/errors.js";
import { finishKilledChanges } from "../platform/file-transaction.js";
import { removeOldCopies } from "../sources/setup/old-copies.js";
import type { Host } from "./host.js";

/** Finishes a change of settings that was killed, and removes old copies of settings. Every command does so first. */
export function clearSetupLeftovers({ dataFolder, warn }: Host): void {
  const names = listFolder(dataFolder);
  try {
    for (const problem of finishKilledChanges(dataFolder, names)) warn(problem);
    removeOldCopies(dataFolder, names);
  } catch (error) {
    warn(`cannot clear what \`nem setup\` left in ${dataFolder}: ${explainError(error)}`);
  }
}
