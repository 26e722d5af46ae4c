/** One start of a wrapped command, watched to its end. Nothing here opens the store, or can keep the command from running. */

import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { HOUR_MS } from "../../core/format.js";
import type { Exit, WrappedRun } from "../../core/runs/wrapped.js";
import { HEARTBEAT_MS, RUN_VARIABLE } from "../../core/runs/wrapped.js";
import { causeOf } from "../../platform/errors.js";
import { machineName, statOf, variablesOf } from "../../platform/processes.js";
import { sideText } from "../../platform/side-file.js";
import type { Supervision } from "../../platform/supervised-command.js";
import { SupervisedCommand } from "../../platform/supervised-command.js";
import { SOURCES } from "../../sources/index.js";
import { locate } from "../../sources/repository.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import type { Host } from "../host.js";
import { spool } from "../ingest/spool.js";
import { processesOn } from "../live/chat-progress.js";
import { OutputReader } from "./output-reader.js";
import { transcriptsWrittenSince } from "./written-transcripts.js";

export type Job = Pick<WrappedRun, "name" | "everyMs"> & {
  readonly words: readonly string[];
  readonly outputs: Supervision["outputs"];
  readonly timeoutMs: number | undefined;
  readonly stallAfterMs: number | undefined;
  /** False in an excluded project. */
  readonly isRecorded: boolean;
};

export type Attempted = {
  readonly run: WrappedRun & { readonly exit: Exit };
  readonly threads: readonly ThreadUpdate[];
};

const TICK_MS = 200;
/** An agent shows itself at its start, and a loop may start another at any time. */
const LOOK = { closelyForTicks: 50, thenEveryTicks: 10 };

export async function attempt(host: Host, job: Job): Promise<Attempted> {
  const { name, everyMs, timeoutMs = Infinity, stallAfterMs = Infinity } = job;
  const [{ project, cwd }, id, startedAtMs] = [locate(host.cwd), randomUUID(), host.now()];
  const watcher = { ...processOf(process.pid), machine: machineName() };
  let started: WrappedRun["command"];
  const [readers, found]: [OutputReader[], Set<string>] = [[], new Set()];
  const chats = (): string[] => [...new Set([...found, ...readers.flatMap((reader) => reader.chats())])];
  const account = (): WrappedRun => ({
    id,
    name,
    project,
    cwd,
    startedAtMs,
    seenAtMs: host.now(),
    everyMs,
    watcher,
    command: started,
    chats: chats(),
    exit: null,
  });
  const record = recorder(host, job.isRecorded);
  record(account());

  // These are on a clock that stands still while the machine sleeps.
  const beganAt = performance.now();
  let [movedAt, recordedAt, ticks, recordedChats] = [beganAt, beganAt, 0, 0];
  let cut: Pick<Exit, "endedBy" | "afterMs"> | undefined;
  const lifted = SOURCES.flatMap(({ waitCeiling }) =>
    waitCeiling ? [[waitCeiling.variable, host.variables[waitCeiling.variable] || "0"]] : [],
  );
  const command = new SupervisedCommand(job.words, {
    cwd: host.cwd,
    variables: { ...host.variables, ...Object.fromEntries(lifted), [RUN_VARIABLE]: id },
    outputs: job.outputs,
    isEndable: Math.min(timeoutMs, stallAfterMs) < Infinity,
    listener() {
      const reader = new OutputReader();
      readers.push(reader);
      return (chunk) => {
        movedAt = performance.now();
        reader.push(chunk);
      };
    },
  });
  if (command.pid !== undefined) started = processOf(command.pid);
  record(account());
  const timer = setInterval(() => {
    const now = performance.now();
    if (++ticks < LOOK.closelyForTicks || ticks % LOOK.thenEveryTicks === 0) {
      for (const [chat, { pid, isGone }] of processesOn(host))
        if (pid !== undefined && !isGone && (pid === command.pid || variablesOf(pid)[RUN_VARIABLE] === id))
          found.add(chat);
    }
    if (now - recordedAt >= HEARTBEAT_MS || chats().length > recordedChats) {
      record(account());
      [recordedAt, recordedChats] = [now, chats().length];
    }
    if (cut) return;
    // A command that waits for whoever reads its output is not silent.
    if (job.outputs.some(({ stream }) => stream.writableNeedDrain)) movedAt = now;
    if (now - movedAt >= stallAfterMs) movedAt = Math.max(movedAt, now - quietForMs(host, chats(), stallAfterMs));
    if (now - beganAt >= timeoutMs) cut = { endedBy: "timeout", afterMs: timeoutMs };
    else if (now - movedAt >= stallAfterMs) cut = { endedBy: "silence", afterMs: stallAfterMs };
    if (cut) command.end();
  }, TICK_MS);
  const { code, signal, wasSignalled, problem, lostOutput } = await command.ended.finally(() => clearInterval(timer));

  if (problem) host.warn(`cannot run ${job.words[0]}: ${problem}`);
  if (lostOutput) host.warn(`cannot write the output: ${lostOutput}`);
  const threads = readers.flatMap((reader) => reader.threads(cwd, host.now()));
  const exit: Exit = {
    code: code || Number(lostOutput !== undefined),
    signal,
    endedBy: problem ? "start" : wasSignalled ? "signal" : undefined,
    ...cut,
  };
  const run = { ...account(), exit };
  record(run);
  return { run, threads };
}

function processOf(pid: number): { pid: number; startTicks?: string } {
  return { pid, startTicks: statOf(pid).startTicks };
}

/** Each account takes the place of the one before. */
function recorder(host: Host, isRecorded: boolean): (run: WrappedRun) => void {
  let [written, hasWarned, last]: [number, boolean, string?] = [0, false];
  return (run) => {
    try {
      const before = last;
      if (isRecorded) last = spool(host.dataFolder, "runs", `${run.id}-${written++}`, run);
      if (before) rmSync(before, { force: true });
    } catch (error) {
      if (!hasWarned) host.warn(`this run cannot be recorded: ${causeOf(error)}`);
      hasWarned = true;
    }
  };
}

/**
 * Since one of these chats' transcripts was last written. A subagent's names its chat, in its path or its header. With
 * no chat known, any transcript that may be of this folder counts, since to end a healthy run is the worse mistake.
 */
function quietForMs(host: Host, chats: readonly string[], mostMs: number): number {
  const marks = chats.length > 0 ? chats : [JSON.stringify(host.cwd).slice(1, -1)];
  const isOwn = (path: string): boolean =>
    (chats.length === 0 && !path.endsWith(".jsonl")) ||
    marks.some((mark) => path.includes(mark) || sideText(path).includes(mark));
  const latest = transcriptsWrittenSince(host, Date.now() - mostMs).find(
    ({ path, writtenAtMs }) => writtenAtMs < Date.now() + HOUR_MS && isOwn(path),
  );
  return latest ? Math.max(0, Date.now() - latest.writtenAtMs) : Infinity;
}
