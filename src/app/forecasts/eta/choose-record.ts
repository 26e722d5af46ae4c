/** Decides which chat `nem eta write` and `nem eta show` are about, and which file holds its record. */

import { resolve } from "node:path";
import { fields } from "../../../core/fields.js";
import { SOURCES } from "../../../sources/index.js";
import { chatRecordPath, folderRecordPath } from "../../eta-record.js";
import type { Host } from "../../host.js";
import type { Options, Values } from "../../use-case.js";

export const RECORD_OPTIONS = {
  file: { describe: "The record. By default, one for each chat or folder" },
  chat: { describe: "The chat's id, if the agent does not pass it on" },
} as const satisfies Options;

/** The ETA record that a command is about: its chat, and its file. */
export type ChosenRecord = {
  /** The chat that `--chat` or the agent's environment names. */
  readonly chat: string | undefined;
  readonly path: string;
  /** Whether the user gave the path, with `--file`. */
  readonly isNamed: boolean;
};

export function chooseRecord(
  { cwd, dataFolder, variables }: Host,
  values: Values<typeof RECORD_OPTIONS>,
): ChosenRecord {
  const chat = values.chat || SOURCES.map(({ chatVariable = "" }) => variables[chatVariable]).find(Boolean);
  if (values.file !== undefined) return { chat, path: resolve(cwd, values.file), isNamed: true };
  return { chat, path: chat ? chatRecordPath(dataFolder, chat) : folderRecordPath(dataFolder, cwd), isNamed: false };
}

/** The chat that an MCP call comes from, if the agent names it in the call's `_meta`. */
export function findCallingChat(meta: unknown): string | undefined {
  return SOURCES.map((source) => source.findCallingChat?.(fields(meta))).find(Boolean);
}
