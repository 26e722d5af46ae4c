import type { Environment } from "../environment.js";

/** A pane, such as `%3`. Its id means something only to the server, a process, that gave it. */
export type Pane = { readonly id: string; readonly socket?: string; readonly server?: string };

/** The pane that a process with these variables runs in. */
export function findOwnPane({ TMUX: tmux = "", TMUX_PANE: id = "" }: Environment["variables"]): Pane | undefined {
  const [, socket, server] = /^(.+),(\d+),\d+$/.exec(tmux) ?? [];
  return socket && /^%\d+$/.test(id) ? { id, socket, server } : undefined;
}

/** Shows the pane, if it is still there. From outside its server nem can only select it, for whoever attaches. */
export function showPane({ id, socket, server }: Pane, { variables }: Environment): "switched" | "selected" | "gone" {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const tmux = (...args: string[]) =>
    spawnSync("tmux", [...(socket ? ["-S", socket] : []), ...args], {
      env: variables,
      encoding: "utf8",
      timeout: 3000,
    });
  const [pid, found] = (tmux("display-message", "-p", "-t", id, "#{pid} #{pane_id}").stdout ?? "").trim().split(" ");
  if (found !== id || (server !== undefined && pid !== server)) return "gone";
  tmux("select-window", "-t", id, ";", "select-pane", "-t", id);
  return findOwnPane(variables)?.server === pid && tmux("switch-client", "-t", id).status === 0
    ? "switched"
    : "selected";
}
