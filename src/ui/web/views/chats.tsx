import type { JSX } from "preact";
import type { ChatFigures } from "../../../app/rows/chats.js";
import { count } from "../../../core/format.js";
import { sum } from "../../../core/quantiles.js";
import { hours } from "../../words/figures.js";
import { PARALLEL_CHATS } from "../../words/groups.js";
import { navigate, linkHere, readParam } from "../address.js";
import { useReport } from "../api.js";
import { ChatTable } from "../parts/chat-table.js";
import { Loaded } from "../parts/loaded.js";
import { Heading } from "../parts/section.js";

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
        const note = `${hours(sum(found.map(({ active_s }) => active_s)))} active · ${count(sum(found.map(({ turns }) => turns)), "turn")} · ${PARALLEL_CHATS}`;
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
