import { readFileSync } from "node:fs";

/** Sets a notify command that notes what it is told, and fails while a file `down` exists. Gives what was told. */
export function listenIn(home, settings = {}) {
  const told = home.write("told", "");
  const notify_command = ["sh", "-c", 'test ! -e "$1/down" && cat >> "$1/told"', "sh", home.home];
  home.write("nem/config.json", JSON.stringify({ notify_command, ...settings }));
  return () =>
    readFileSync(told, "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
}
