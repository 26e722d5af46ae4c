import type { JSX } from "preact";
import type { ChatFigures } from "../../../app/rows/chats.js";
import { PROJECT_COLUMN, SOURCE_COLUMN } from "../../words/columns.js";
import { GROUP_COLUMNS } from "../../words/groups.js";
import { ChatLink, chatName, whenColumn } from "./chat-link.js";
import type { Column } from "./table.js";
import { Table } from "./table.js";

const CHAT_COLUMNS: readonly Column<ChatFigures>[] = [
  { head: "Chat", is: "main", cell: (chat) => <ChatLink of={chat} />, value: chatName },
  { ...PROJECT_COLUMN, value: PROJECT_COLUMN.cell },
  { ...SOURCE_COLUMN, is: "minor", value: SOURCE_COLUMN.cell },
  { ...whenColumn<ChatFigures>({ head: "Last active", instant: ({ last }) => last }), is: "minor", right: true },
  GROUP_COLUMNS.active,
  { ...GROUP_COLUMNS.agent, is: "minor" },
  { ...GROUP_COLUMNS.human, is: "minor" },
  GROUP_COLUMNS.turns,
  { ...GROUP_COLUMNS.typical, is: "minor" },
];

export function ChatTable({ chats, first }: { chats: readonly ChatFigures[]; first: number }): JSX.Element {
  return <Table label="Chats" columns={CHAT_COLUMNS} rows={chats} first={first} sorted="-Last active" />;
}
