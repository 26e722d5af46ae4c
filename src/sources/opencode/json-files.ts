/** Before its database, OpenCode kept a JSON file for each session, each message and each part. */

import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { type Fields, fields, parseFields, text, time } from "../../core/fields.js";
import { readDocumentOrEmpty, listPathsOrEmpty } from "../../platform/side-file.js";
import type { Format, SideFacts } from "../source.js";
import { readSession } from "./session.js";
import { transcript } from "./transcript.js";

const SESSION_FILE = /^(.*[\\/]storage)[\\/]session[\\/][^\\/]+[\\/](ses_[^\\/]+)\.json$/;

export const jsonFiles: Format = {
  name: "opencode-files",
  version: transcript.version,
  isReadWhole: true,
  claims: (record, path) => "projectID" in record && SESSION_FILE.exec(path)?.[2] === text(record.id),
  read(session, file) {
    const [, storage, id] = SESSION_FILE.exec(file.path) ?? [];
    if (storage === undefined || id === undefined) return;
    const messages = listPathsOrEmpty(join(storage, "message", id)).map((path) => ({
      info: readDocument(path),
      parts: listPathsOrEmpty(join(storage, "part", basename(path, ".json")))
        .sort()
        .map(readDocument),
    }));
    const createdMs = ({ info }: { info: Fields }): number => time(fields(info.time).created);
    readSession(
      session,
      messages.sort((a, b) => createdMs(a) - createdMs(b)),
      file,
    );
  },
};

export function isSessionFile(path: string): boolean {
  return SESSION_FILE.test(path);
}

/** The files that are read along with a session's own. */
export function isStorageSideFile(path: string): boolean {
  return /[\\/]storage[\\/](?:message[\\/]ses_|part[\\/]msg_|(?:project|session_diff|todo)[\\/])/.test(path);
}

/** A new message changes its session's folder of messages. */
export function messageFacts(path: string): SideFacts | undefined {
  const [, storage, id] = SESSION_FILE.exec(path) ?? [];
  if (storage === undefined || id === undefined) return undefined;
  return { fingerprint: statSync(join(storage, "message", id), { throwIfNoEntry: false })?.mtimeMs.toString() };
}

function readDocument(path: string): Fields {
  return parseFields(readDocumentOrEmpty(path));
}
