import type { EventData, Stated } from "../../core/events.js";
import { type Fields, name } from "../../core/fields.js";
import type { Columns } from "./columns.js";
import { type Cells, readStated } from "./stated.js";

const ROLES: readonly (readonly [RegExp, EventData])[] = [
  [/^(?:user|human|me|you|person|customer|prompt)$/, { kind: "prompt" }],
  [/^(?:assistant|ai|bot|chatbot|model|agent|llm|gpt|chatgpt|claude|gemini|copilot)$/, { kind: "reply" }],
  [/^(?:tool|function)(?:[ _-]?(?:use|call|result|output))?$/, { kind: "result" }],
  [/^(?:system|developer)$/, { kind: "note" }],
];

export type Row = {
  readonly chat: string;
  readonly role: string;
  /** Its time, as it stands in the table. */
  readonly typed: string;
  readonly project: string;
  readonly stated: Stated | undefined;
};

/** `onUnread` is told of each optional cell that holds something else than it should. */
export function readRow(
  record: Fields,
  columns: Columns,
  readNumber: Cells["number"],
  onUnread: (cell: string) => void,
): Row {
  const cell = (heading: string | undefined): string => {
    const value = heading === undefined ? undefined : record[heading];
    const typed = typeof value === "number" ? String(value) : (name(value) ?? "");
    // An export puts an apostrophe before what a spreadsheet would run as a formula.
    return typed.trim().replace(/^'(?=[=+\-@\uff1d\uff0b\uff0d\uff20])/, "");
  };
  return {
    chat: cell(columns.chat),
    role: cell(columns.role).normalize("NFKC").toLowerCase().replace(/[.:]$/, ""),
    typed: columns.date ? `${cell(columns.date)} ${cell(columns.clock)}`.trim() : cell(columns.timestamp),
    project: cell(columns.path) || cell(columns.project),
    stated:
      columns.gap || columns.trigger
        ? readStated({
            text: (column) => cell(columns[column]),
            number: readNumber,
            reportUnread: (column) => onUnread(`${columns[column] ?? column} ${quoteCell(cell(columns[column]))}`),
          })
        : undefined,
  };
}

/** Undefined for a role that nem does not know. */
export function eventOfRole(role: string): EventData | undefined {
  return ROLES.find(([pattern]) => pattern.test(role))?.[1];
}

/** A message is stored with its file, so it quotes too little to hold a prompt from a shifted column. */
export function quoteCell(cell: string): string {
  return `"${cell.length > 32 ? `${cell.slice(0, 12)}…` : cell}"`;
}
