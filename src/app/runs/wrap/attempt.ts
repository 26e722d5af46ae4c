/**
 * Starts a wrapped command once, and watches it until it ends. Nothing here opens the store, and a failure to record
 * the run never stops the command.
 */

import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { type Exit, HEARTBEAT_MS, isCleanExit, RUN_VARIABLE, type WrappedRun } from "../../../core/runs/wrapped.js";
import { explainError } from "../../../platform/errors.js";
import { readMachineName, readProcessStat, readProcessVariables } from "../../../platform/processes/inspect.js";
import { ClockChanges } from "../../../platform/supervision/clock-changes.js";
import {
  type InheritedState,
  SupervisedCommand,
  type Supervision,
} from "../../../platform/supervision/supervised-command.js";
import { listAgentProcesses, SOURCES } from "../../../sources/index.js";
import { locate } from "../../../sources/repository.js";
import type { ThreadUpdate } from "../../../store/archive/write-threads.js";
import type { Host } from "../../host.js";
import { spool } from "../../ingest/spool.js";
import { type DeadlineOptions, Deadlines, type Overrun } from "./deadlines.js";
import { OutputReader } from "./output-reader.js";
import type { RequirementWatch } from "./requirement.js";

export type AttemptOptions = Pick<WrappedRun, "name" | "everyMs"> &
  DeadlineOptions & {
    /** The program and its arguments. */
    readonly words: readonly string[];
    readonly inheritance: InheritedState;
    readonly onErrorOutput: Supervision["onErrorOutput"];
    /** False in an excluded project. */
    readonly isRecorded: boolean;
    /** Undefined without `--must`. */
    readonly requirement: RequirementWatch | undefined;
  };

export type AttemptResult = {
  readonly run: WrappedRun & { readonly exit: Exit };
  /** The agent logs that were read from the command's output. */
  readonly threads: readonly ThreadUpdate[];
};

/** How often the deadlines are checked. */
const TICK_MS = 200;
/**
 * How often to search for the command's agent processes: at every tick at first, when an agent usually starts, and less
 * often afterwards, since a script's loop may start another agent at any time.
 */
const PROCESS_SEARCH = { firstTicks: 50, thenEveryTicks: 10 };

export async function runAttempt(host: Host, options: AttemptOptions): Promise<AttemptResult> {
  const { words, inheritance, timeoutMs, stallAfterMs } = options;
  const recorder = new RunRecorder(host, options);
  recorder.save();

  const deadlines = new Deadlines(host, options);
  const command = new SupervisedCommand(words, {
    ...inheritance,
    variables: { ...liftWaitCeilings(host.variables), [RUN_VARIABLE]: recorder.id },
    monotonicNow: () => host.monotonicNow(),
    isEndable: timeoutMs !== undefined || stallAfterMs !== undefined,
    onErrorOutput: options.onErrorOutput,
    listener() {
      const reader = recorder.addOutputReader();
      return (chunk) => {
        deadlines.noteActivity();
        reader.push(chunk);
      };
    },
  });
  if (command.pid !== undefined) recorder.setCommand(command.pid);
  recorder.save();

  let ticks = 0;
  let overrun: Overrun | undefined;
  const timer = setInterval(() => {
    ticks++;
    if (ticks < PROCESS_SEARCH.firstTicks || ticks % PROCESS_SEARCH.thenEveryTicks === 0) recorder.searchProcesses();
    recorder.saveIfDue();
    if (overrun || command.hasExited) return;
    // A command that is blocked because its output is not being read fast enough does not count as silent.
    if (inheritance.outputs.some(({ stream }) => stream.writableNeedDrain)) deadlines.noteActivity();
    overrun = deadlines.check(recorder.listChats());
    if (overrun) command.end();
  }, TICK_MS);
  const { code, signal, wasSignalled, problem, outputProblem } = await command.ended.finally(() =>
    clearInterval(timer),
  );

  if (problem) host.warn(`cannot run ${words[0]}: ${problem}`);
  if (outputProblem) host.warn(`cannot write the output: ${outputProblem}`);
  let endedBy: Exit["endedBy"];
  if (problem) endedBy = "start";
  else if (wasSignalled) endedBy = "signal";
  const exit = { code: code === 0 && outputProblem !== undefined ? 1 : code, signal, endedBy, ...overrun };
  return recorder.finish(await applyRequirement(host, exit, options.requirement));
}

/** Adds the outcome of `--must` to a clean exit. If git cannot tell, that is recorded instead. */
async function applyRequirement(host: Host, exit: Exit, requirement: RequirementWatch | undefined): Promise<Exit> {
  if (!requirement || !isCleanExit(exit)) return exit;
  try {
    return { ...exit, unmet: await requirement.findUnmet() };
  } catch (error) {
    host.warn(`--must cannot be checked (${explainError(error)})`);
    return { ...exit, isRequirementUnchecked: true };
  }
}

/** Sets each agent's wait ceiling to 0, which means no limit, unless the user has set one. */
function liftWaitCeilings(variables: Host["variables"]): Host["variables"] {
  const lifted = { ...variables };
  for (const { waitCeiling } of SOURCES) {
    if (waitCeiling) lifted[waitCeiling.variable] ||= "0";
  }
  return lifted;
}

/** Collects what is known of the run, and keeps the latest record in the spool, where it survives a killed wrapper. */
class RunRecorder {
  readonly id = randomUUID();
  private readonly location: ReturnType<typeof locate>;
  private readonly clockChanges: ClockChanges;
  private readonly startedAtMs: number;
  private readonly watcher: WrappedRun["watcher"];
  private command: WrappedRun["command"];
  private readonly outputReaders: OutputReader[] = [];
  private readonly chatsOfProcesses = new Set<string>();

  private saves = 0;
  private savedPath: string | undefined;
  /** When the record was last saved, by the monotonic clock. */
  private savedAtMs = 0;
  private savedChatCount = 0;
  private hasWarned = false;

  constructor(
    private readonly host: Host,
    private readonly options: AttemptOptions,
  ) {
    this.location = locate(host.cwd);
    this.clockChanges = new ClockChanges(() => host.systemNow());
    this.startedAtMs = host.now();
    this.watcher = { ...identifyProcess(process.pid), machine: readMachineName() };
  }

  setCommand(pid: number): void {
    this.command = identifyProcess(pid);
  }

  addOutputReader(): OutputReader {
    const reader = new OutputReader();
    this.outputReaders.push(reader);
    return reader;
  }

  /** Notes the chat of each running agent that is the command itself, or has inherited this run's id. */
  searchProcesses(): void {
    for (const [chat, { pid, isGone }] of listAgentProcesses(this.host)) {
      if (pid === undefined || isGone) continue;
      const isOwn = pid === this.command?.pid || readProcessVariables(pid)[RUN_VARIABLE] === this.id;
      if (isOwn) this.chatsOfProcesses.add(chat);
    }
  }

  listChats(): string[] {
    const chatsInOutput = this.outputReaders.flatMap((reader) => reader.listChats());
    return [...new Set([...this.chatsOfProcesses, ...chatsInOutput])];
  }

  /** Saves when the system's clock has been set, a heartbeat is due, or another chat is known. */
  saveIfDue(): void {
    const isDue =
      this.checkClock() ||
      this.host.monotonicNow() - this.savedAtMs >= HEARTBEAT_MS ||
      this.listChats().length > this.savedChatCount;
    if (isDue) this.save();
  }

  save(run = this.buildRecord()): void {
    if (this.options.isRecorded) this.replaceSpooled(run);
    this.savedAtMs = this.host.monotonicNow();
    this.savedChatCount = run.chats.length;
  }

  finish(exit: Exit): AttemptResult {
    // The output's last line may name a chat, so the readers finish before the record is built.
    const threads = this.outputReaders.flatMap((reader) => reader.finish(this.location.cwd, this.host.now()));
    const run = { ...this.buildRecord(), exit };
    this.save(run);
    return { run, threads };
  }

  /** Whether the system's clock was set since the last check. A time fixed by `NEM_NOW` does not follow that clock. */
  private checkClock(): boolean {
    return !this.host.variables.NEM_NOW && this.clockChanges.check();
  }

  private buildRecord(): WrappedRun {
    this.checkClock();
    const { shiftsMs } = this.clockChanges;
    const { project, cwd, remote } = this.location;
    const startedAtMs = this.startedAtMs + (shiftsMs[0] ?? 0);
    return {
      id: this.id,
      name: this.options.name,
      project,
      cwd,
      remote,
      startedAtMs,
      clockShiftsMs: shiftsMs.length > 0 ? shiftsMs : undefined,
      seenAtMs: Math.max(this.host.now(), startedAtMs),
      everyMs: this.options.everyMs,
      watcher: this.watcher,
      command: this.command,
      chats: this.listChats(),
      exit: null,
    };
  }

  /**
   * Spools the record and removes the previous one. If it cannot be written, as on a full disk, the user is warned once
   * and the command goes on.
   */
  private replaceSpooled(run: WrappedRun): void {
    try {
      const previousPath = this.savedPath;
      this.savedPath = spool(this.host.dataFolder, "runs", `${this.id}-${this.saves++}`, run);
      if (previousPath) rmSync(previousPath, { force: true });
    } catch (error) {
      if (!this.hasWarned) this.host.warn(`this run cannot be recorded: ${explainError(error)}`);
      this.hasWarned = true;
    }
  }
}

/** A process's id with its start time, which distinguishes it from a later process that reuses the id. */
function identifyProcess(pid: number): { pid: number; startTicks?: string } {
  return { pid, startTicks: readProcessStat(pid).startTicks };
}
