import { join, resolve } from "node:path";
import type { Source } from "../source.js";
import { transcript } from "./transcript.js";

export const opencode: Source = {
  name: "opencode",
  label: "OpenCode",
  places({ home, variables }) {
    // It is the same on macOS and Windows.
    const folder = join(variables.XDG_DATA_HOME || join(home, ".local", "share"), "opencode");
    // Whole repositories and their snapshots lie below the database.
    return [
      {
        path: resolve(folder, variables.OPENCODE_DB ?? ""),
        keeps: (path) => /[\\/]opencode(?:-[^\\/]+)?\.db$/.test(path),
        enters: () => false,
      },
    ];
  },
  resumeCommand: (chat) => ["opencode", "--session", chat],
  formats: [transcript],
};
