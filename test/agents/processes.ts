import { readdirSync, readFileSync } from "node:fs";
import { expect, vi } from "vitest";

/** A NUL-separated list in /proc, such as `environ`. */
function readList(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8").split("\0");
  } catch {
    // The process has ended since it was listed.
    return [];
  }
}

/**
 * The processes that a test started, known by its scratch home in their environment. Their ancestry does not tell,
 * since Codex's daemon, tmux's server and nem's follower leave their parents.
 */
export function listProcesses(home) {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .filter((pid) => readList(pid, "environ").includes(`HOME=${home.home}`))
    .map((pid) => ({
      pid: Number(pid),
      command: readList(pid, "cmdline").join(" ").trim(),
      pane: readList(pid, "environ")
        .find((entry) => entry.startsWith("TMUX_PANE="))
        ?.split("=")[1],
    }));
}

/** Kills a test's processes by their ids, as a power cut would, and waits until they have gone. */
export function killProcesses(home, isChosen = (_process) => true) {
  return vi.waitFor(
    () => {
      const running = listProcesses(home).filter(isChosen);
      // All are stopped first, so that none sees another die and writes that down.
      for (const signal of ["SIGSTOP", "SIGKILL"]) for (const { pid } of running) sendSignal(pid, signal);
      expect(running).toEqual([]);
    },
    { timeout: 30_000 },
  );
}

function sendSignal(pid, signal) {
  try {
    process.kill(pid, signal);
  } catch (error) {
    // A process that has ended by itself needs no signal.
    if (error.code !== "ESRCH") throw error;
  }
}
