/** Claude Code's permission rules, modes and hooks, as the advice needs them. */

import { amount, type Fields, fields, list, parseFields, records, text, time } from "../../core/fields.js";
import type { Environment } from "../../platform/environment.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { type CommandRule, type CommandStep, findRule } from "../remedies/command-rules.js";
import type {
  DefinedHook,
  Obstacle,
  ProjectSettings,
  Recorded,
  RecordedCall,
  RecordedHook,
  Remedies,
  WaitedEdit,
} from "../remedies/remedies.js";
import { explainIgnoredSettings, listSettingsPaths, localSettingsPath } from "./wait-ceiling.js";

const remedies: Remedies = { markers: { calls: ['_use"'], hooks: ["durationMs"] }, readRecords, readSettings };

export default remedies;

function readRecords(marked: readonly Fields[]): Recorded {
  const calls: RecordedCall[] = [];
  const hooks: RecordedHook[] = [];
  for (const record of marked) {
    const atMs = time(record.timestamp);
    for (const block of list(fields(record.message).content).map(fields)) {
      if (block.type !== "tool_use") continue;
      const input = fields(block.input);
      const path = text(input.file_path ?? input.notebook_path);
      calls.push({ atMs, tool: text(block.name), line: text(input.command), paths: path ? [path] : [] });
    }

    const attachment = fields(record.attachment);
    // A Stop hook's attachment repeats what the summary in `hookInfos` has.
    if (attachment.hookEvent === "Stop") continue;
    const event = text(attachment.hookEvent) || "Stop";
    for (const run of [attachment, ...records(record.hookInfos)]) {
      const command = text(run.command);
      const lengthMs = amount(run.durationMs);
      if (command && lengthMs !== undefined) hooks.push({ atMs, event, command, lengthMs });
    }
  }
  return { calls, hooks };
}

type SettingsFile = { readonly path: string; readonly settings: Fields };

/** A hook of these events decides whether something may happen, which it cannot do from the background. */
const GUARDING_EVENTS = ["PreToolUse", "PermissionRequest", "UserPromptSubmit"];

function readSettings(folder: string, environment: Environment): ProjectSettings {
  const files: SettingsFile[] = [];
  for (const path of new Set(listSettingsPaths(folder, environment))) {
    const json = readTextOrEmpty(path);
    if (explainIgnoredSettings(json) === undefined) files.push({ path, settings: parseFields(json) });
  }
  const permissions = files.map(({ settings }) => fields(settings.permissions));
  const file = localSettingsPath(folder);
  return {
    judgeEdit: (edit) => judgeEdit(edit, permissions),
    allowEdits: {
      file,
      text: '{ "permissions": { "defaultMode": "acceptEdits" } }',
      allows:
        "New chats then edit any file in the project unasked, and run file commands there such as mkdir, mv and rm.",
    },
    judgeStep: (step, line) => judgeStep(step, line, permissions),
    allowCommands: (rules) => ({
      file,
      text: `{ "permissions": { "allow": [${rules.map(writeRule).join(", ")}] } }`,
      allows: describeRules(rules),
    }),
    listHooks: (event) => files.flatMap((settingsFile) => listHooks(settingsFile, event)),
    moveHookToBackground: (event) => (GUARDING_EVENTS.includes(event) ? undefined : '"async": true'),
  };
}

function writeRule({ prefix, isExact }: CommandRule): string {
  return JSON.stringify(`Bash(${prefix}${isExact ? "" : ":*"})`);
}

function describeRules(rules: readonly CommandRule[]): string {
  const sentences: string[] = [];
  if (rules.some(({ isExact }) => !isExact)) sentences.push("A rule that ends in :* allows any arguments.");
  if (rules.some(({ onlyReads }) => !onlyReads))
    sentences.push("A build or a test runs the project's code, with whatever the agent has changed in it.");
  if (rules.some(({ onlyReads }) => onlyReads))
    sentences.push("A command that reads can reach any of your files, and with a flag such as rg --pre can do more.");
  return sentences.join(" ");
}

/** Claude Code asks before it edits these, in `acceptEdits` too. */
const PROTECTED_PATH = /(?:^|[\\/])(?:\.(?:git|vscode|idea|husky)[\\/]|\.claude[\\/](?!worktrees)|\.mcp\.json$)/;
const ASKING_MODES = [undefined, "default", "manual"];
const EDITING_MODES = ["acceptEdits", "auto", "bypassPermissions"];

function judgeEdit({ mode, call }: WaitedEdit, permissions: readonly Fields[]): Obstacle | undefined {
  if (call?.paths.some((path) => PROTECTED_PATH.test(path))) return "outside";
  if (!ASKING_MODES.includes(mode)) return "mode";
  const coversEdits = (rule: string): boolean => /^Edit(?:\((?:\.?\/)?\*\*?\))?$/.test(rule);
  if (listRules(permissions, "ask", "deny").some(coversEdits)) return "restricted";
  // The files are in order of precedence.
  const defaultMode = permissions.map((one) => text(one.defaultMode)).find(Boolean) ?? "";
  const isAllowed = EDITING_MODES.includes(defaultMode) || listRules(permissions, "allow").some(coversEdits);
  return isAllowed ? "allowed" : undefined;
}

/** Claude Code runs these without asking. */
const FREE_PROGRAMS = ["cd", "echo", "pwd", "true", "sort", "uniq", "cut", "tr", "which"];

/** The variables and the wrapper that Claude Code passes over before it matches a rule. Any other makes it ask. */
const PASSED_OVER =
  /^(?:(?:CI|NODE_ENV|NO_COLOR|FORCE_COLOR|TZ|LANG|LC_ALL|CGO_ENABLED|GOOS|GOARCH|RUST_BACKTRACE|RUST_LOG|PYTHONUNBUFFERED)=[\w./:-]+ )*(?:timeout \d+[smh]? )?/;

function skipPassedOver(words: readonly string[]): readonly string[] {
  // A space inside a quoted word must not pass for the gap between two words.
  const [start = ""] = PASSED_OVER.exec(words.map((word) => word.replaceAll(" ", "?")).join(" ")) ?? [];
  return words.slice(start.split(" ").length - 1);
}

function judgeStep(
  step: CommandStep,
  line: readonly CommandStep[],
  permissions: readonly Fields[],
): CommandRule | "free" | Obstacle {
  const words = skipPassedOver(step.words);
  const matches = (rule: string): boolean => [step.words, words].some((one) => matchesCommand(rule, one.join(" ")));
  if (listRules(permissions, "ask", "deny").some(matches)) return "restricted";
  if (listRules(permissions, "allow").some(matches)) return "allowed";
  if (FREE_PROGRAMS.includes(step.words[0] ?? "")) return "free";
  const rule = findRule(words);
  if (!rule) return "unlisted";
  // The paths of a read are checked only where the step starts with its program.
  if (rule.onlyReads && !step.rule) return "unmatched";
  // Git in another folder could run that repository's hooks, so Claude Code asks whatever its rules say.
  if (words[0] === "git" && line.some((other) => other.words[0] === "cd")) return "unmatched";
  // In `npm test | tail`, only the test needs a rule.
  const isBesideBuild = line.some((other) => findRule(skipPassedOver(other.words))?.onlyReads === false);
  return rule.onlyReads && isBesideBuild ? "free" : rule;
}

function listRules(permissions: readonly Fields[], ...kinds: ("allow" | "ask" | "deny")[]): string[] {
  return permissions.flatMap((one) => kinds.flatMap((kind) => list(one[kind]).map(text)));
}

/** In a rule, `*` stands for any text. At the end, `:*` and ` *` stand for any further words, or none. */
function matchesCommand(rule: string, command: string): boolean {
  if (rule === "Bash") return true;
  const pattern = /^Bash\((.*)\)$/s.exec(rule)?.[1];
  if (pattern === undefined) return false;
  const prefix = pattern.replace(/[: ]\*$/, "");
  const pieces = prefix.split("*").map((piece) => piece.replace(/[^\w\s]/g, "\\$&"));
  return new RegExp(`^${pieces.join(".*")}${prefix === pattern ? "$" : "(?: |$)"}`, "s").test(command);
}

function listHooks({ path, settings }: SettingsFile, event: string): DefinedHook[] {
  const hooks = records(fields(settings.hooks)[event]).flatMap((group) => records(group.hooks));
  return hooks.map((hook) => ({ command: text(hook.command), file: path, isInBackground: hook.async === true }));
}
