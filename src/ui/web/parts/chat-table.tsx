import type { JSX } from "preact";
import type { ChatFigures } from "../../../app/rows/chats.js";
import { grouped } from "../../../core/format.js";
import { hours, turnLength } from "../../words/figures.js";
import { ChatLink, chatName, When } from "./chat-link.js";
import type { Column } from "./table.js";
import { Table } from "./table.js";

export function ChatTable({ chats, first }: { chats: readonly ChatFigures[]; first: number }): JSX.Element {
  const time = (head: string, of: (chat: ChatFigures) => number, is?: string): Column<ChatFigures> => ({
    head,
    is,
    cell: (chat) => hours(of(chat)),
    sortBy: of,
  });
  const columns: Column<ChatFigures>[] = [
    { head: "Chat", is: "main", cell: (chat) => <ChatLink of={chat} />, sortBy: chatName },
    { head: "Project", is: "text", cell: ({ project }) => project, sortBy: ({ project }) => project },
    { head: "Source", is: "text minor", cell: ({ source }) => source, sortBy: ({ source }) => source },
    { head: "Last active", is: "minor", cell: ({ last }) => <When at={last} />, sortBy: ({ last }) => last ?? "" },
    time("Active", ({ active_s }) => active_s),
    time("Agent", ({ agent_s }) => agent_s, "minor"),
    time("Human", ({ human_s }) => human_s, "minor"),
    { head: "Turns", cell: ({ turns }) => grouped(turns), sortBy: ({ turns }) => turns },
    {
      head: "Typical turn",
      is: "minor",
      cell: ({ turn_p50_s }) => turnLength(turn_p50_s),
      sortBy: ({ turn_p50_s }) => turn_p50_s ?? 0,
    },
  ];
  return <Table label="Chats" columns={columns} rows={chats} first={first} sorted="-Last active" />;
}
