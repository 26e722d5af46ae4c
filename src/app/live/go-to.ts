import { variablesOf } from "../../platform/processes.js";
import type { Pane } from "../../platform/tmux.js";
import { paneOf, showPane } from "../../platform/tmux.js";
import { sourceNamed } from "../../sources/index.js";
import { posixWord, windowsWord } from "../../sources/setup/shell-words.js";
import { loadChat } from "../../store/load-chats.js";
import type { Host } from "../host.js";
import { withStore } from "../store.js";
import { processesOn } from "./chat-progress.js";

/** It has switched to the chat's pane, or gives the command line that leads there, or knows no way. */
export type Way =
  { readonly is: "switched" } | { readonly is: "command"; readonly line: string } | { readonly is: "unknown" };

export async function goToChat(host: Host, id: string): Promise<Way> {
  const [chat, process] = [await withStore(host, ({ db }) => loadChat(db, id)), processesOn(host).get(id)];
  if (!chat) return { is: "unknown" };
  const last = chat.signals.findLast(({ says }) => says === "prompt" || says === "ended");
  const ofProcess =
    process?.pid === undefined
      ? undefined
      : (paneOf(variablesOf(process.pid)) ?? (process.pane ? { id: process.pane } : undefined));
  const pane: Pane | undefined = process?.isGone ? undefined : (ofProcess ?? last?.pane);
  const shown = pane && showPane(pane, host);
  if (shown === "switched") return { is: "switched" };
  if (pane && shown === "selected")
    return lineOf(["tmux", ...(pane.socket ? ["-S", pane.socket] : []), "attach", "-t", pane.id]);
  const resume = id.startsWith("-") ? undefined : sourceNamed(chat.source)?.resumeCommand?.(id);
  return resume ? lineOf(...(chat.cwd ? [["cd", chat.cwd]] : []), resume) : { is: "unknown" };
}

function lineOf(...commands: readonly (readonly string[])[]): Way {
  const quoted = process.platform === "win32" ? windowsWord : posixWord;
  return { is: "command", line: commands.map((words) => words.map(quoted).join(" ")).join(" && ") };
}
