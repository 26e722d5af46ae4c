/** One start of a wrapped command, watched to its end. Nothing here opens the store, or can keep the command from running. */

import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import type { Exit, WrappedRun } from "../../../core/runs/wrapped.js";
import { HEARTBEAT_MS, RUN_VARIABLE } from "../../../core/runs/wrapped.js";
import { explainError } from "../../../platform/errors.js";
import { readMachineName, readProcessStat, readProcessVariables } from "../../../platform/processes/inspect.js";
import { ClockChanges } from "../../../platform/supervision/clock-changes.js";
import type { InheritedState } from "../../../platform/supervision/supervised-command.js";
import { SupervisedCommand } from "../../../platform/supervision/supervised-command.js";
import { listAgentProcesses, SOURCES } from "../../../sources/index.js";
import { locate } from "../../../sources/repository.js";
import type { ThreadUpdate } from "../../../store/archive/write-threads.js";
import type { Host } from "../../host.js";
import { spool } from "../../ingest/spool.js";
import type { Limits, Overrun } from "./deadlines.js";
import { Deadlines } from "./deadlines.js";
import { OutputReader } from "./output-reader.js";

export type AttemptOptions = Pick<WrappedRun, "name" | "everyMs"> &
  Limits & {
    readonly words: readonly string[];
    readonly inheritance: InheritedState;
    /** False in an excluded project. */
    readonly isRecorded: boolean;
  };

export type AttemptResult = {
  readonly run: WrappedRun & { readonly exit: Exit };
  readonly threads: readonly ThreadUpdate[];
};

const TICK_MS = 200;
/** An agent shows itself at its start, and a loop may start another at any time. */
const LOOK = { closelyForTicks: 50, thenEveryTicks: 10 };

export async function runAttempt(host: Host, launch: AttemptOptions): Promise<AttemptResult> {
  const { name, everyMs, timeoutMs, stallAfterMs, inheritance } = launch;
  const { project, cwd, remote } = locate(host.cwd);
  const id = randomUUID();
  const clock = new ClockChanges(() => host.systemNow());
  const startedAtMs = host.now();
  const watcher = { ...processOf(process.pid), machine: readMachineName() };
  let started: WrappedRun["command"];
  const readers: OutputReader[] = [];
  const found = new Set<string>();
  const chats = (): string[] => [...new Set([...found, ...readers.flatMap((reader) => reader.chats())])];
  // A time that is given stands still, whatever the system's clock does.
  const hasClockChanged = (): boolean => !host.variables.NEM_NOW && clock.check();
  const account = (): WrappedRun => {
    hasClockChanged();
    const [shiftMs] = clock.shiftsMs;
    const shiftedStartMs = startedAtMs + (shiftMs ?? 0);
    return {
      id,
      name,
      project,
      cwd,
      remote,
      startedAtMs: shiftedStartMs,
      clockShiftsMs: shiftMs === undefined ? undefined : clock.shiftsMs,
      seenAtMs: Math.max(host.now(), shiftedStartMs),
      everyMs,
      watcher,
      command: started,
      chats: chats(),
      exit: null,
    };
  };
  const record = recorder(host, launch.isRecorded);
  record(account());

  const deadlines = new Deadlines(host, launch);
  const lifted = SOURCES.flatMap(({ waitCeiling }) =>
    waitCeiling ? [[waitCeiling.variable, host.variables[waitCeiling.variable] || "0"]] : [],
  );
  const command = new SupervisedCommand(launch.words, {
    ...inheritance,
    variables: { ...host.variables, ...Object.fromEntries(lifted), [RUN_VARIABLE]: id },
    isEndable: timeoutMs !== undefined || stallAfterMs !== undefined,
    listener() {
      const reader = new OutputReader();
      readers.push(reader);
      return (chunk) => {
        deadlines.noteMovement();
        reader.push(chunk);
      };
    },
  });
  if (command.pid !== undefined) started = processOf(command.pid);
  record(account());

  let ticks = 0;
  let recordedAtMs = performance.now();
  let recordedChats = 0;
  let overrun: Overrun | undefined;
  const timer = setInterval(() => {
    if (++ticks < LOOK.closelyForTicks || ticks % LOOK.thenEveryTicks === 0) {
      for (const [chat, { pid, isGone }] of listAgentProcesses(host))
        if (pid !== undefined && !isGone && (pid === command.pid || readProcessVariables(pid)[RUN_VARIABLE] === id))
          found.add(chat);
    }
    if (hasClockChanged() || performance.now() - recordedAtMs >= HEARTBEAT_MS || chats().length > recordedChats) {
      record(account());
      recordedAtMs = performance.now();
      recordedChats = chats().length;
    }
    if (overrun || command.hasExited) return;
    // A command that waits for whoever reads its output is not silent.
    if (inheritance.outputs.some(({ stream }) => stream.writableNeedDrain)) deadlines.noteMovement();
    overrun = deadlines.check(chats());
    if (overrun) command.end();
  }, TICK_MS);
  const { code, signal, wasSignalled, problem, lostOutput } = await command.ended.finally(() => clearInterval(timer));

  if (problem) host.warn(`cannot run ${launch.words[0]}: ${problem}`);
  if (lostOutput) host.warn(`cannot write the output: ${lostOutput}`);
  const threads = readers.flatMap((reader) => reader.threads(cwd, host.now()));
  const exit: Exit = {
    code: code || Number(lostOutput !== undefined),
    signal,
    endedBy: problem ? "start" : wasSignalled ? "signal" : undefined,
    ...overrun,
  };
  const run = { ...account(), exit };
  record(run);
  return { run, threads };
}

function processOf(pid: number): { pid: number; startTicks?: string } {
  return { pid, startTicks: readProcessStat(pid).startTicks };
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
      if (!hasWarned) host.warn(`this run cannot be recorded: ${explainError(error)}`);
      hasWarned = true;
    }
  };
}
