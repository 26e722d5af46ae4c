import { existsSync } from "node:fs";
import { join } from "node:path";
import { fields, list, parseJson, text } from "../../core/fields.js";
import type { JsonFile } from "../../platform/editing/json-file.js";
import type { Environment } from "../../platform/environment.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import {
  checkHooks,
  findInstalledPrograms,
  type HookSpec,
  hooksOn,
  installHooks,
  removeHooks,
} from "../setup/hook-settings.js";
import type { UndoableEdits } from "../setup/journal.js";
import {
  buildServerKeys,
  buildShellCommand,
  type Launcher,
  startsNemDirectly,
  withInstalledNode,
} from "../setup/launcher.js";
import { requireStrictJson } from "../setup/loadable.js";
import { findOwnCommand, mentionsOwnCommand, removeOwnCommand, replaceOwnCommand } from "../setup/own-command.js";
import { type AgentSetup, editJsonSettings, type Setup } from "../setup/setup.js";
import { planSkill } from "../setup/skill.js";
import { QUESTION_TOOLS } from "./hooks.js";
import { claudeHome } from "./places.js";
import { requireLoadable } from "./settings-types.js";
import { CEILING_SETTING, userSettingsPath } from "./wait-ceiling.js";

const HOOKS: readonly HookSpec[] = [
  ...hooksOn("SessionStart UserPromptSubmit PermissionRequest Notification SubagentStop Stop StopFailure SessionEnd"),
  ...hooksOn("Interrupt PreCompact"),
  { event: "PreToolUse", matcher: [...QUESTION_TOOLS].join("|") },
  // One of these ends every call, so the agent does not wait for them.
  ...hooksOn("PostToolUse PostToolUseFailure PermissionDenied").map((hook): HookSpec => ({ ...hook, async: true })),
];

const SERVER = ["mcpServers", "nem"];
const ALLOWED = ["permissions", "allow"];
/** Each by name, since a rule for the whole server would also cover any other that is called nem. */
const TOOL_RULES = ["duration", "timeline", "profile", "timesheet", "estimate", "status", "eta_write"].map(
  (tool) => `mcp__nem__nem_${tool}`,
);
const SERVER_RULES = ["mcp__nem", "mcp__nem__*"];

export default {
  home: claudeHome,
  files: (environment) => [userSettingsPath(environment), statePath(environment)],
  plan(setup) {
    const { environment, live, undo, ceilingMs } = setup;
    if (!existsSync(claudeHome(environment)) && ceilingMs === undefined && !undo) return null;
    const installed = findInstalledPrograms(userSettingsPath(environment));
    const kept = { ...setup, launcher: withInstalledNode(setup.launcher, installed) };
    planSettings(kept);
    if (!live) return [];
    planServer(kept, installed !== undefined);
    const notes = planSkill(setup, join(claudeHome(environment), "skills", "nem", "SKILL.md"));
    return undo ? notes : [...notes, ...disabledHooks(environment)];
  },
  check(environment) {
    const { installed, warnings } = checkHooks(userSettingsPath(environment), "claude-code", requireLoadable);
    return { installed, warnings: [...warnings, ...(installed ? disabledHooks(environment) : [])] };
  },
} satisfies AgentSetup;

function statePath(environment: Environment): string {
  return join(environment.variables.CLAUDE_CONFIG_DIR ? claudeHome(environment) : environment.home, ".claude.json");
}

function planSettings(setup: Setup): void {
  const { environment, launcher, undo, live, ceilingMs } = setup;
  editJsonSettings(setup, userSettingsPath(environment), (file, places) => {
    if (undo) {
      places.restore(CEILING_SETTING);
      for (const rule of TOOL_RULES) places.exclude(ALLOWED, rule);
      removeStatusLine(file, places);
      removeHooks(file, places);
      return;
    }
    requireLoadable(file);
    if (live) {
      // A whole line, on Windows too. VS Code and older clients run these hooks and drop `args`, leaving a bare Node.
      installHooks(file, places, HOOKS, { command: buildShellCommand(launcher, "hook") });
      installStatusLine(file, places, launcher);
      allowTools(file, places);
    }
    if (ceilingMs !== undefined) places.override(CEILING_SETTING, String(ceilingMs));
  });
}

/** Claude Code asks even before a tool that only reads, and a headless run refuses it. */
function allowTools(file: JsonFile, places: UndoableEdits): void {
  if (SERVER_RULES.some((rule) => list(file.get(ALLOWED)).includes(rule))) return;
  for (const rule of TOOL_RULES) places.include(ALLOWED, rule);
}

function planServer(setup: Setup, hasHooks: boolean): void {
  const { environment, launcher, undo } = setup;
  const edit = (file: JsonFile, places: UndoableEdits): void => {
    const server = file.get(SERVER);
    // One that the user registered by hand serves as well, and stays.
    const isOwn =
      server === undefined || (startsNemDirectly(server) && (places.notes.isOwn(SERVER) ?? (undo || hasHooks)));
    if (undo) {
      if (isOwn) places.remove(SERVER);
      return;
    }
    requireStrictJson(file, "Claude Code");
    places.notes.setOwn(SERVER, isOwn);
    const keys = buildServerKeys(launcher, server);
    if (server === undefined) places.add(SERVER, { type: "stdio", ...keys });
    else if (isOwn) for (const [key, value] of Object.entries(keys)) file.set([...SERVER, key], value);
  };
  editJsonSettings(setup, statePath(environment), edit, { isPrivate: true });
}

function disabledHooks(environment: Environment): string[] {
  const path = userSettingsPath(environment);
  return fields(parseJson(readTextOrEmpty(path).trim())).disableAllHooks === true
    ? [`${path} sets "disableAllHooks", so Claude Code runs neither nem's hooks nor its status line.`]
    : [];
}

const REFRESH_S = 5;
const COMMAND = ["statusLine", "command"];
const REFRESH = ["statusLine", "refreshInterval"];

/** The setting holds one command, so one that is already there runs inside nem's. */
export function installStatusLine(file: JsonFile, places: UndoableEdits, launcher: Launcher): void {
  if (file.get(["statusLine"]) === undefined) places.add(["statusLine"], { type: "command" });
  file.set(COMMAND, withOwnCommand(text(file.get(COMMAND)), launcher));
  if (file.get(REFRESH) === undefined) places.override(REFRESH, REFRESH_S);
}

function withOwnCommand(line: string, launcher: Launcher): string {
  const own = findOwnCommand(line, "statusline");
  if (own) return replaceOwnCommand(line, "statusline", buildShellCommand(launcher, "statusline", own.wrapped));
  return mentionsOwnCommand(line) ? line : buildShellCommand(launcher, "statusline", line || undefined);
}

export function removeStatusLine(file: JsonFile, places: UndoableEdits): void {
  const line = text(file.get(COMMAND));
  const theirs = removeOwnCommand(line, "statusline");
  places.restore(REFRESH);
  if (theirs === line) return;
  // Claude Code ignores the whole file if the setting stays without a command.
  if (theirs === "") places.remove(["statusLine"]);
  else file.set(COMMAND, theirs);
}
