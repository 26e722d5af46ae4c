/** The Chats view: every chat in the range, with a search. */

import type { JSX } from "preact";
import type { ChatFigures } from "../../../app/reports/chats.js";
import { count } from "../../../core/numbers.js";
import { sum } from "../../../core/statistics.js";
import { PROJECT_COLUMN, SOURCE_COLUMN } from "../../shared/columns.js";
import { totalLength } from "../../shared/formatting.js";
import { GROUP_COLUMNS, PARALLEL_CHATS } from "../../shared/labels/time-columns.js";
import { ChatLink, chatName, whenColumn } from "../parts/chat-link.js";
import { Heading } from "../parts/headings.js";
import { Loaded } from "../parts/loaded.js";
import { type Column, Table } from "../parts/table.js";
import { linkHere, navigate, readParam } from "../state/address.js";
import { useReport } from "../state/reports.js";

export function ChatsView(): JSX.Element {
  const typed = readParam("q") ?? "";
  const words = typed.toLowerCase().split(/\s+/);
  const matches = ({ title, project, source, chat }: ChatFigures): boolean =>
    words.every((word) => `${title ?? ""} ${project} ${source} ${chat}`.toLowerCase().includes(word));
  const search = (
    <input
      type="search"
      aria-label="Search chats"
      placeholder="Search titles, projects and ids"
      value={typed}
      onInput={({ currentTarget }) => navigate(linkHere({ q: currentTarget.value }), "replaceState")}
    />
  );
  return (
    <Loaded from={useReport("chats")} isEmpty={({ chats }) => chats.length === 0}>
      {({ chats }) => {
        const found = chats.filter(matches);
        const activeS = sum(found.map(({ active_s }) => active_s));
        const turnCount = sum(found.map(({ turns }) => turns));
        const note = `${totalLength(activeS)} active · ${count(turnCount, "turn")} · ${PARALLEL_CHATS}`;
        return (
          <Heading title={count(found.length, "chat")} note={note} controls={search}>
            {found.length === 0 ? (
              <p class="empty">No chat matches “{typed}”.</p>
            ) : (
              <div class="card">
                <ChatTable chats={found} first={50} />
              </div>
            )}
          </Heading>
        );
      }}
    </Loaded>
  );
}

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
