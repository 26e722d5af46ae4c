/** While a goal is active, Codex starts a new turn as each one ends. None of those has a user message. */

import { MAIN_THREAD } from "../../core/events.js";
import { amount, type Fields, flag, text } from "../../core/fields.js";
import { extractPromptFeatures } from "../../core/privacy/text-features.js";
import { USUAL_GOAL_PAUSE_MS } from "../../core/turns/turn.js";
import type { Rollout } from "./rollout.js";
import type { ToolUse } from "./scripts.js";

const TYPED = '<codex_internal_context source="user_goal">';
const STOPPED = /^User (?:cleared the goal|set goal status: "(?!active))/m;
const CONTINUATION = /^(?:<codex_internal_context source="goal">|<goal_context>)/;

/** Reads a message that Codex made for the model: of what the person did to the goal, or to make it go on. */
export function readGoalMessage(message: string, rollout: Rollout): void {
  if (CONTINUATION.test(message)) beginGoalTurn(rollout);
  if (!message.startsWith(TYPED)) return;
  const isActive = !STOPPED.test(message);
  rollout.memory.isGoalTyped = flag(isActive);
  rollout.memory.hasGoal = flag(isActive);
  addGoalEvent("typed", rollout);
}

export function readGoalUpdate({ status, objective }: Fields, rollout: Rollout): void {
  const isActive = status === "active";
  // Older clients write no message when the person sets or resumes a goal.
  if (isActive && !rollout.memory.hasGoal) rollout.memory.isGoalTyped = true;
  if (text(objective) !== "") rollout.thread.notePrompt(text(objective));
  rollout.memory.goalChars = text(objective).length;
  changeGoal(isActive, rollout);
}

/** Codex may write no update when the model sets a goal, or declares it met. */
export function readGoalTool({ tool, input }: ToolUse, rollout: Rollout): void {
  if (tool === "create_goal" || tool === "update_goal")
    changeGoal(tool === "create_goal" || input.status === "active", rollout);
}

/**
 * Each turn says again that there is a goal, so that it can be read without the turns before it. Codex does not always
 * record that a goal was met, but it would not have stood idle with one that was active.
 */
export function restateGoal(rollout: Rollout): void {
  const { memory, atMs } = rollout;
  const idleMs = atMs - (amount(memory.turnEndedAtMs) ?? atMs);
  if (idleMs > USUAL_GOAL_PAUSE_MS && !memory.isGoalTyped) memory.hasGoal = undefined;
  if (memory.hasGoal) addGoalEvent("begin", rollout);
}

/** The turn that has just begun is for the goal: its first, if the person has just typed that, or else one more. */
export function beginGoalTurn(rollout: Rollout): void {
  const { memory } = rollout;
  if (rollout.thread.name !== MAIN_THREAD || memory.goalTurn === memory.turn) return;
  memory.goalTurn = memory.turn;
  if (memory.isGoalTyped && !memory.unattended) {
    const command = extractPromptFeatures("/goal");
    const features = { ...command, chars: command.chars + (amount(memory.goalChars) ?? 0) };
    rollout.add({ kind: "prompt", ...rollout.opening, features }, "goal");
  } else rollout.add({ kind: "continuation" }, "goal");
  memory.isGoalTyped = undefined;
  changeGoal(true, rollout);
}

function changeGoal(isActive: boolean, rollout: Rollout): void {
  if (flag(isActive) === rollout.memory.hasGoal) return;
  rollout.memory.hasGoal = flag(isActive);
  addGoalEvent("change", rollout);
}

function addGoalEvent(cause: "typed" | "change" | "begin", rollout: Rollout): void {
  if (rollout.thread.name !== MAIN_THREAD) return;
  const isActive = rollout.memory.hasGoal === true;
  rollout.add({ kind: "goal", isActive, typed: flag(cause === "typed") }, `${cause} ${isActive} ${rollout.atMs}`);
}
