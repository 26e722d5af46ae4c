/** While a goal is active, Codex starts a new turn as each one ends. None of those turns has a user message. */

import { type Fields, flag, text } from "../../core/fields.js";
import { extractPromptFeatures } from "../../core/privacy/text-features.js";
import { USUAL_GOAL_PAUSE_MS } from "../../core/turns/turn.js";
import type { Rollout } from "./rollout.js";
import type { ToolUse } from "./scripts.js";

/** The start of the message in which Codex tells the model that the person changed the goal. */
const TYPED_CHANGE = '<codex_internal_context source="user_goal">';
const GOAL_STOPPED = /^User (?:cleared the goal|set goal status: "(?!active))/m;
/** The start of the message in which Codex tells the model to continue with the goal. */
const CONTINUATION = /^(?:<codex_internal_context source="goal">|<goal_context>)/;

/** Reads a message that Codex made for the model, if it is about the goal. */
export function readGoalMessage(message: string, rollout: Rollout): void {
  if (CONTINUATION.test(message)) beginGoalTurn(rollout);
  if (!message.startsWith(TYPED_CHANGE)) return;
  const isActive = !GOAL_STOPPED.test(message);
  rollout.state.isGoalTyped = isActive;
  rollout.state.hasGoal = isActive;
  addGoalEvent("typed", rollout);
}

/** Reads the goal of a `thread_goal_updated` event. */
export function readGoalUpdate(goal: Fields, rollout: Rollout): void {
  const { state } = rollout;
  const isActive = goal.status === "active";
  const objective = text(goal.objective);
  // Older clients write no message when the person sets or resumes a goal.
  if (isActive && !state.hasGoal) state.isGoalTyped = true;
  if (objective !== "") rollout.thread.notePrompt(objective);
  state.goalChars = objective.length;
  changeGoal(isActive, rollout);
}

/**
 * Reads a tool call with which the model sets or updates the goal. Codex may write no `thread_goal_updated` event for
 * such a call.
 */
export function readGoalTool({ tool, input }: ToolUse, rollout: Rollout): void {
  if (tool === "create_goal") changeGoal(true, rollout);
  else if (tool === "update_goal") changeGoal(input.status === "active", rollout);
}

/**
 * Repeats the `goal` event at a turn's start while a goal is active, so that the turn can be built without the turns
 * before it.
 */
export function restateGoal(rollout: Rollout): void {
  const { state, atMs } = rollout;
  const idleMs = atMs - (state.lastTurnEndedAtMs ?? atMs);
  // Codex does not always record that a goal was met. It never idles while a goal is active, so a long pause shows that
  // the goal has ended.
  if (idleMs > USUAL_GOAL_PAUSE_MS && !state.isGoalTyped) state.hasGoal = false;
  if (state.hasGoal) addGoalEvent("begin", rollout);
}

/**
 * Marks the turn that has just begun as one that works on the goal. If the person has just typed the goal, the goal
 * counts as the turn's prompt. Otherwise the turn continues the previous one.
 */
export function beginGoalTurn(rollout: Rollout): void {
  const { state } = rollout;
  if (!rollout.isMainThread || state.goalTurnKey === state.turnKey) return;
  state.goalTurnKey = state.turnKey;
  if (state.isGoalTyped && !state.isNextPromptAutomatic) {
    const command = extractPromptFeatures("/goal");
    const features = { ...command, chars: command.chars + state.goalChars };
    rollout.add({ kind: "prompt", ...rollout.opening, features }, "goal");
  } else {
    rollout.add({ kind: "continuation" }, "goal");
  }
  state.isGoalTyped = false;
  changeGoal(true, rollout);
}

function changeGoal(isActive: boolean, rollout: Rollout): void {
  if (isActive === rollout.state.hasGoal) return;
  rollout.state.hasGoal = isActive;
  addGoalEvent("change", rollout);
}

function addGoalEvent(cause: "typed" | "change" | "begin", rollout: Rollout): void {
  if (!rollout.isMainThread) return;
  const isActive = rollout.state.hasGoal;
  rollout.add({ kind: "goal", isActive, typed: flag(cause === "typed") }, `${cause} ${isActive} ${rollout.atMs}`);
}
