import type { JsonFile } from "../../platform/editing/json-file.js";
import { Failure } from "../../platform/errors.js";

/** What is added to a file that the agent does not load would look installed, and do nothing. */
export function notLoaded(agent: string, cause: string): Failure {
  return new Failure(`${cause}, so ${agent} ignores the whole file. Mend that, and try again`);
}

export function requireStrictJson(file: JsonFile, agent: string, options?: { allowComments: boolean }): void {
  const extension = file.findNonStandardSyntax(options);
  if (extension) throw notLoaded(agent, `it has ${extension}, which strict JSON does not allow`);
}
