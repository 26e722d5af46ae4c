/** Respells a command from Windows as it is on other systems, so that one set of patterns and names serves all. */

/** A shell that is only there to start the real command. */
const WRAPPER =
  /^(?:cmd(?: \/[dsq])* \/c|(?:powershell|pwsh)(?: -\w+(?: (?:bypass|remotesigned|unrestricted))?)*? -c(?:ommand)?)\s+/i;

/** The first word, or a quoted path with spaces, after PowerShell's call operator if there is one. */
const PROGRAM =
  /^[\s(]*(?:&\s*)?(?:["']((?:[a-z]:|[./$%])[^"'\n]*\.(?:exe|cmd|bat))["']|["']?([^\s"']+)(?:["'](?=\s))?)/i;
const EXTENSION = /\.(?:exe|cmd|bat|ps1)$/;

/** The commands of PowerShell and cmd, by the program that does their job elsewhere. */
const EQUIVALENTS: Readonly<Record<string, string>> = {
  cat: "get-content gc",
  cd: "set-location push-location pop-location pushd popd",
  cp: "copy-item copy xcopy robocopy",
  curl: "invoke-webrequest invoke-restmethod iwr irm",
  echo: "write-host write-output",
  grep: "select-string sls findstr",
  ls: "get-childitem gci dir test-path",
  mv: "move-item rename-item move",
  pwd: "get-location",
  python: "py",
  rm: "remove-item del rmdir",
  sleep: "start-sleep",
  tee: "set-content add-content",
  touch: "new-item",
};

const USUAL_NAMES: ReadonlyMap<string, string> = new Map(
  Object.entries(EQUIVALENTS).flatMap(([usual, names]) => names.split(" ").map((name) => [name, usual])),
);

/** Gives the step's program in lower case, with no backslashed folder and no extension. */
export function respellProgram(step: string): string {
  const [written = "", quotedPath, word] = PROGRAM.exec(step) ?? [];
  const path = quotedPath ?? word;
  // An assignment to a variable is no program.
  if (path === undefined || path.includes("=")) return step;
  const file = (path.split(quotedPath ? /[\\/]/ : "\\").at(-1) ?? "").toLowerCase().replace(EXTENSION, "");
  return `${USUAL_NAMES.get(file) ?? file}${step.slice(written.length)}`.replace(WRAPPER, "");
}
