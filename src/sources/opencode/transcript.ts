import { fields, records } from "../../core/fields.js";
import type { Format } from "../source.js";
import { readDatabase } from "./database.js";
import { withPartsApart } from "./inline-messages.js";
import { readSession } from "./session.js";

export const transcript: Format = {
  name: "opencode",
  version: 3,

  /** What `opencode export` prints. */
  claims: (record) => typeof fields(record.info).id === "string" && Array.isArray(record.messages),

  read(record, file) {
    const info = fields(record.info);
    const messages = records(record.messages).map((message) => ("info" in message ? message : withPartsApart(message)));
    readSession({ directory: fields(info.location).directory, ...info }, messages, file);
  },

  readDatabase,
};
