import { existsSync } from "node:fs";
import { join } from "node:path";
import { fields, list, text } from "../../core/fields.js";
import type { Environment } from "../../platform/environment.js";
import { Failure } from "../../platform/errors.js";
import type { JsonFile } from "../../platform/json-file.js";
import type { HookSpec } from "../setup/hook-settings.js";
import { checkHooks, hooksOn, installHooks, removeHooks } from "../setup/hook-settings.js";
import type { FileJournal } from "../setup/journal.js";
import { isOwn, type Launcher, serverEntry, shellCommand, unquoted } from "../setup/launcher.js";
import type { AgentSetup, Setup } from "../setup/setup.js";
import { planSkill } from "../setup/skill.js";
import { claudeHome } from "./home.js";
import { QUESTION_TOOLS } from "./messages.js";
import { CEILING_SETTING, userSettingsPath } from "./wait-ceiling.js";

const REFRESH_S = 5;

const HOOKS: readonly HookSpec[] = [
  ...hooksOn("SessionStart UserPromptSubmit PermissionRequest Notification SubagentStop Stop StopFailure SessionEnd"),
  { event: "PreToolUse", matcher: [...QUESTION_TOOLS].join("|") },
  // It fires for every call, so the agent does not wait for it.
  { event: "PostToolUse", async: true },
];

export default {
  home: claudeHome,
  files: (environment) => [userSettingsPath(environment), statePath(environment)],
  plan(setup) {
    if (!existsSync(claudeHome(setup.environment)) && setup.ceilingMs === undefined) return null;
    planFiles(setup);
    return [];
  },
  check: (environment) => checkHooks(userSettingsPath(environment), "claude-code"),
} satisfies AgentSetup;

function statePath(environment: Environment): string {
  return join(environment.variables.CLAUDE_CONFIG_DIR ? claudeHome(environment) : environment.home, ".claude.json");
}

function planFiles({ environment, plan, journal, launcher, undo, live, ceilingMs }: Setup): void {
  const settings = userSettingsPath(environment);
  plan.edit(settings, (before) =>
    journal.editJson(settings, before, (file, places) => {
      if (undo) {
        places.restore(CEILING_SETTING);
        removeStatusLine(file, places);
        removeHooks(file, places);
        return;
      }
      if (live) installHooks(file, places, HOOKS, launcher);
      if (live) installStatusLine(file, places, launcher);
      if (ceilingMs !== undefined) places.override(CEILING_SETTING, String(ceilingMs));
    }),
  );
  if (!live) return;

  const state = statePath(environment);
  plan.edit(
    state,
    (before) =>
      journal.editJson(state, before, (file, places) => {
        const server = file.get(["mcpServers", "nem"]);
        const isOwnServer = /nem\.cjs$/.test(text(list(fields(server).args)[0]));
        if (undo && isOwnServer) places.remove(["mcpServers", "nem"]);
        // One that the user registered by hand serves as well.
        else if (!undo && (isOwnServer || !server))
          places.add(["mcpServers", "nem"], { type: "stdio", ...serverEntry(launcher) });
      }),
    { isPrivate: true },
  );
  planSkill(plan, join(claudeHome(environment), "skills", "nem", "SKILL.md"), undo);
}

/** The setting holds one command, so one that is already there runs inside nem's. */
function installStatusLine(file: JsonFile, places: FileJournal, launcher: Launcher): void {
  const current = file.get(["statusLine"]);
  if (current === undefined) {
    places.add(["statusLine"], {
      type: "command",
      command: shellCommand(launcher, "statusline"),
      refreshInterval: REFRESH_S,
    });
    return;
  }
  const { command } = fields(current);
  if (typeof command !== "string") throw new Failure('its "statusLine" has no command');
  const theirs = isOwn(command, "statusline") ? wrappedIn(command) : command;
  file.set(
    ["statusLine", "command"],
    shellCommand(launcher, "statusline", ...(theirs === undefined ? [] : ["--wrap", theirs])),
  );
  if (file.get(["statusLine", "refreshInterval"]) === undefined)
    places.override(["statusLine", "refreshInterval"], REFRESH_S);
}

function removeStatusLine(file: JsonFile, places: FileJournal): void {
  const command = file.get(["statusLine", "command"]);
  if (!isOwn(command, "statusline")) return;
  const theirs = wrappedIn(command);
  places.restore(["statusLine", "refreshInterval"]);
  if (theirs === undefined) places.remove(["statusLine"]);
  else file.set(["statusLine", "command"], theirs);
}

function wrappedIn(command: string): string | undefined {
  const word = / statusline --wrap (.*)$/s.exec(command)?.[1];
  return word === undefined ? undefined : unquoted(word);
}
