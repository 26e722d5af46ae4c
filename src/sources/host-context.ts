/** What an editor or a host app, such as Conductor, puts before the words that the person typed. */

const CONTEXT = /^\s*<(ide_opened_file|ide_selection|system-reminder|system_instruction)>[\s\S]*?<\/\1>\s*/;

/** `hasAttachment` says that the host passes on a file from the person, who need not have typed anything with it. */
export function splitHostContext(message: string): { readonly typed: string; readonly hasAttachment: boolean } {
  let typed = message;
  let hasAttachment = false;
  for (let block = CONTEXT.exec(typed); block; block = CONTEXT.exec(typed)) {
    hasAttachment ||= block[1] === "system_instruction" && /\battach/i.test(block[0]);
    typed = typed.slice(block[0].length);
  }
  return { typed, hasAttachment };
}
