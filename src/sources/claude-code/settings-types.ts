/**
 * One known key of the wrong type makes Claude Code drop a whole settings file. This file lists the common keys for
 * which version 2.1.358 does so. Claude Code forgives some others, and the choices of a key such as `defaultMode` vary
 * with the version.
 */

import { type Fields, fields, isFields, list } from "../../core/fields.js";
import type { JsonFile } from "../../platform/editing/json-file.js";
import { createNotLoadedError, requireStrictJson } from "../setup/loadable.js";

type Rule = {
  /** The settings that the rule is for, separated by white space. A dot reaches into an object. */
  readonly keys: string;
  /** What a value must be, in the words of the error message. */
  readonly expected: string;
  holds(value: unknown): boolean;
};

const isText = (value: unknown): boolean => typeof value === "string";
const isTexts = (value: unknown): boolean => Array.isArray(value) && value.every(isText);
const isSwitch = (value: unknown): boolean => typeof value === "boolean";

const RULES: readonly Rule[] = [
  {
    keys: "env hooks permissions sandbox sandbox.network worktree fileSuggestion modelOverrides spinnerVerbs",
    expected: "an object",
    holds: isFields,
  },
  {
    keys: `$schema agent apiKeyHelper attribution.commit attribution.pr autoUpdatesChannel awsAuthRefresh
      awsCredentialExport language minimumVersion model otelHeadersHelper outputStyle permissions.defaultMode
      plansDirectory`,
    expected: "a string",
    holds: isText,
  },
  {
    keys: `alwaysThinkingEnabled autoCompactEnabled autoMemoryEnabled disableAllHooks enableAllProjectMcpServers fastMode
      includeCoAuthoredBy includeGitInstructions prefersReducedMotion promptSuggestionEnabled respectGitignore
      sandbox.autoAllowBashIfSandboxed sandbox.enabled showThinkingSummaries showTurnDuration
      skipDangerousModePermissionPrompt skipWebFetchPreflight spinnerTipsEnabled syntaxHighlightingDisabled
      terminalProgressBarEnabled verbose voiceEnabled`,
    expected: "true or false",
    holds: isSwitch,
  },
  { keys: "feedbackSurveyRate statusLine.padding", expected: "a number", holds: (value) => typeof value === "number" },
  {
    keys: "cleanupPeriodDays",
    expected: "a whole number above 0",
    holds: (value) => Number.isInteger(value) && Number(value) > 0,
  },
  { keys: "permissions.allow permissions.ask permissions.deny", expected: "a list", holds: Array.isArray },
  {
    keys: `allowedHttpHookUrls availableModels claudeMdExcludes companyAnnouncements permissions.additionalDirectories
      sandbox.excludedCommands`,
    expected: "a list of strings",
    holds: isTexts,
  },
  {
    keys: "enabledMcpjsonServers forceLoginOrgUUID",
    expected: "a string or a list of strings",
    holds: (value) => isText(value) || isTexts(value),
  },
  { keys: "attribution", expected: "an object", holds: (value) => isFields(value) || isSwitch(value) },
  {
    keys: "enabledPlugins",
    expected: "an object of true and false",
    holds: (value) => isFields(value) && Object.values(value).every((one) => isSwitch(one) || isTexts(one)),
  },
  {
    keys: "statusLine",
    expected: 'of the form {"type": "command", "command": "…"}',
    holds: (value) => fields(value).type === "command" && isText(fields(value).command),
  },
  // For any other hook event, Claude Code skips only the bad entry and loads the rest of the file.
  {
    keys: "hooks.PreToolUse hooks.PermissionRequest",
    expected: 'a list of {"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}',
    holds: (value) => value === null || (Array.isArray(value) && value.map(fields).every(isHookGroup)),
  },
];

function isHookGroup({ matcher = "", hooks }: Fields): boolean {
  const isHandler = ({ type, command, timeout = 1 }: Fields): boolean =>
    isText(type) && (type !== "command" || isText(command)) && typeof timeout === "number";
  return isText(matcher) && Array.isArray(hooks) && list(hooks).map(fields).every(isHandler);
}

/** Throws the reason why Claude Code would not load these settings. */
export function requireLoadable(file: JsonFile): void {
  requireStrictJson(file, "Claude Code");
  const cause = wrongKeyIn(file.get([]));
  if (cause) throw createNotLoadedError("Claude Code", cause);
}

/** Says which key has a value of the wrong type, and what was expected. Undefined if none has. */
export function wrongKeyIn(settings: unknown): string | undefined {
  for (const { keys, expected, holds } of RULES) {
    for (const key of keys.split(/\s+/)) {
      const value = key.split(".").reduce((parent, part) => fields(parent)[part], settings);
      if (value !== undefined && !holds(value)) return `its "${key}" is not ${expected}`;
    }
  }
  return undefined;
}
