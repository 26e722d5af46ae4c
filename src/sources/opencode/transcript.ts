import { isAbsolute, join } from "node:path";
import { fields, list } from "../../core/fields.js";
import type { Source } from "../source.js";
import { readDatabase } from "./database.js";
import { readSession } from "./session.js";

export const opencode: Source = {
  name: "opencode",
  version: 1,

  places({ home, variables }) {
    // It is the same on macOS and Windows.
    const folder = join(variables.XDG_DATA_HOME || join(home, ".local", "share"), "opencode");
    const named = variables.OPENCODE_DB;
    return [named ? (isAbsolute(named) ? named : join(folder, named)) : folder];
  },

  keeps: (path) => /[\\/]opencode(?:-[^\\/]+)?\.db$/.test(path),

  // Whole repositories and their snapshots lie below the database.
  isFlat: true,

  /** What `opencode export` prints. */
  claims: (record) => typeof fields(record.info).id === "string" && Array.isArray(record.messages),

  read: (record, file) => readSession(fields(record.info), list(record.messages).map(fields), file),

  readDatabase,
};
