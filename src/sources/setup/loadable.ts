/**
 * Refuses settings that their agent would not load: hooks added there would look installed, and do nothing. The readers
 * import this file, so it must not load the JSON editor.
 */

import type { JsonFile } from "../../platform/editing/json-file.js";
import { Failure } from "../../platform/errors.js";

export function createNotLoadedError(agent: string, cause: string): Failure {
  return new Failure(`${cause}, so ${agent} ignores the whole file. Mend that, and try again`);
}

/** Throws if the file has a trailing comma, or a comment where those are not allowed. */
export function requireStrictJson(file: JsonFile, agent: string, options?: { allowComments: boolean }): void {
  const syntax = file.findNonStandardSyntax(options);
  if (syntax) throw createNotLoadedError(agent, `it has ${syntax}, which strict JSON does not allow`);
}
