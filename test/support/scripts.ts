import { machine } from "./machine.js";

export const NAME = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS";
/** In these scripts, VAR is the ceiling's variable, and `%{` is the shell's `${`. */
const spelled = (script) => script.replaceAll("VAR", NAME).replaceAll("%{", "${");
export const settings = (value) => JSON.stringify({ env: { [NAME]: value } });

export function withFiles(files) {
  const home = machine();
  for (const [path, text] of Object.entries(files)) home.write(path, spelled(text));
  return home;
}
