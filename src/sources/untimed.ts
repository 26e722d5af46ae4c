/**
 * Agents whose files have no usable times. nem reports finding their files, so that nobody mistakes a report for
 * complete.
 */

import { join } from "node:path";
import { type Fields, fields } from "../core/fields.js";
import type { Environment } from "../platform/environment.js";
import type { Place } from "../platform/files/find-files.js";

export type UntimedAgent = {
  readonly label: string;
  /** Completes the sentence "… is not counted, because". */
  readonly why: string;
  /** Where the agent keeps its transcripts. */
  places(environment: Environment): readonly Place[];
  /** Whether a record shows that this agent wrote its file. */
  claims(record: Fields): boolean;
};

export const UNTIMED_AGENTS: readonly UntimedAgent[] = [
  {
    label: "Cursor CLI",
    why: "its transcripts do not say when a turn ended. Chats in Cursor's editor are read from the editor's database",
    places: ({ home, variables }) =>
      ["projects", "chats"].map((folder) => ({
        path: join(variables.CURSOR_CONFIG_DIR || join(home, ".cursor"), folder),
        keeps: (path) => /agent-transcripts[\\/].*\.(?:jsonl|txt)$|[\\/]store\.db$/.test(path),
      })),
    claims: ({ role, message }) => typeof role === "string" && Array.isArray(fields(message).content),
  },
  {
    label: "Mistral Vibe",
    why: "its messages have no times",
    places: ({ home, variables }) => [
      {
        path: join(variables.VIBE_HOME || join(home, ".vibe"), "logs", "session"),
        keeps: (path) => /[\\/]messages\.jsonl$/.test(path),
      },
    ],
    claims: ({ role, injected }) => typeof role === "string" && typeof injected === "boolean",
  },
];

export function explainUncounted({ label, why }: UntimedAgent): string {
  return `${label} is not counted, because ${why}`;
}
