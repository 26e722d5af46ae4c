import { fields, list } from "../../core/fields.js";
import type { Format } from "../source.js";
import { readDatabase } from "./database.js";
import { readSession } from "./session.js";

export const transcript: Format = {
  name: "opencode",
  version: 3,

  /** What `opencode export` prints. */
  claims: (record) => typeof fields(record.info).id === "string" && Array.isArray(record.messages),

  read: (record, file) => readSession(fields(record.info), list(record.messages).map(fields), file),

  readDatabase,
};
