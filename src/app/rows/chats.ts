import type { ListedChat } from "../scope/history.js";
import { defineReport } from "../scope/report.js";
import type { Figures } from "../stats/groups.js";
import { stats } from "../stats/stats.js";

/** What names a chat in a list. */
export type ChatLabel = { readonly chat: string; readonly project: string; readonly title: string | null };

export type ChatFigures = ChatLabel & Figures & { readonly source: string };

export function chatLabel({ id, project, title }: ListedChat): ChatLabel {
  return { chat: id, project: project.name, title };
}

export const chatsReport = defineReport({
  name: "chats",
  summary: "Each chat, with its figures",
  options: {},
  async read(scope): Promise<{ readonly total: Figures; readonly chats: readonly ChatFigures[] }> {
    const [{ total, groups }, byId] = [
      await stats(scope, "chat"),
      new Map(scope.history.chats.map((chat) => [chat.id, chat])),
    ];
    const chats = groups.flatMap(({ key, project: _project, title: _title, ...figures }) => {
      const chat = byId.get(key ?? "");
      return chat ? { ...chatLabel(chat), source: chat.source, ...figures } : [];
    });
    return { total, chats };
  },
});
