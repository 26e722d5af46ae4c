/** Writes a job and its watcher in the syntax of cron, systemd or launchd, and says how to install them. */

import { join } from "node:path";
import type { ScheduledCommand, SchedulePlan } from "../../app/runs/wrap/schedule.js";
import { quoteForShell } from "../../core/printable.js";
import type { Environment } from "../../platform/environment.js";

export const SCHEDULERS = ["cron", "systemd", "launchd"] as const;
type Scheduler = (typeof SCHEDULERS)[number];

type ScheduleText = {
  /** What the scheduler reads. */
  readonly lines: readonly string[];
  /** What the user is to do, and to know. */
  readonly notes: readonly string[];
};

const FORMATS: Record<Scheduler, (plan: SchedulePlan, environment: Environment) => ScheduleText> = {
  cron: formatCrontab,
  systemd: formatUnits,
  launchd: formatLaunchAgents,
};

export function formatSchedule(scheduler: Scheduler, plan: SchedulePlan, environment: Environment): ScheduleText {
  const { lines, notes } = FORMATS[scheduler](plan, environment);
  return {
    lines,
    notes: [
      ...notes,
      "One `nem watch` serves all your jobs. It can only miss a job that has run before.",
      "If the job needs other programs, add their folders to its PATH.",
      ...plan.fragileFolders.map((folder) => `The job needs ${folder}. If that is removed, print the lines again.`),
      ...plan.withheldVariables.map((name) => `${name} is left out. Log the agent in, or set it in a script.`),
    ],
  };
}

/** Starts a program by the job's own PATH, which systemd and launchd do not search. */
const ENV = "/usr/bin/env";
const HOURS_IN_DAY = 24;
const MAC_LOGIN_NOTE =
  'If a scheduled `claude -p` says "Not logged in", it cannot use the login keychain. Run `claude setup-token`, and ' +
  "schedule a script, readable only by you, that sets CLAUDE_CODE_OAUTH_TOKEN to that token.";

// cron

/** Vixie cron and its forks refuse or cut off a longer command. */
const LONGEST_CRON_COMMAND_BYTES = 998;
/** A crontab cannot hold a line break, so the shell makes one. The dot keeps `$(…)` from dropping it. */
const DEFINE_LINE_BREAK = `NL=$(printf '\\n.') && NL=\${NL%.}`;

function formatCrontab({ job, watcher }: SchedulePlan): ScheduleText {
  const command = formatCronCommand(job);
  const notes = ["Add these lines with `crontab -e`. To try the job, run its command once by hand."];
  if (Buffer.byteLength(command) > LONGEST_CRON_COMMAND_BYTES) {
    notes.push("The job's line is too long for most crons. Put the command in a script, and schedule that.");
  }
  if (process.platform === "darwin") notes.push(MAC_LOGIN_NOTE);
  return {
    lines: [
      `${formatCronTimes(job)} ${command}`,
      `${formatCronTimes(watcher)} ${formatCronCommand(watcher)} > /dev/null`,
    ],
    notes,
  };
}

function formatCronTimes({ hours, minutes }: ScheduledCommand): string {
  const isStepped = minutes.length > 2 && minutes[0] === 0;
  return `${isStepped ? `*/${minutes[1]}` : minutes.join()} ${hours.length === HOURS_IN_DAY ? "*" : hours.join()} * * *`;
}

/** The variables are set for the one command, since a line of their own would apply to the user's other jobs too. */
function formatCronCommand({ cwd, variables, words }: ScheduledCommand): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${quoteForCron(value)}`);
  // `nem audit` follows `env` to nem's script, but does not follow `node`.
  const command = words[0] === "nem" ? words : [ENV, ...words];
  const steps = [[...assignments, ...command.map(quoteForCron)].join(" ")];
  if (words.some((word) => word.includes("\n"))) steps.unshift(DEFINE_LINE_BREAK);
  if (cwd !== undefined) steps.unshift(`cd ${quoteForCron(cwd)}`);
  // cron ends the command at a `%` that is not escaped, even inside quotes.
  return steps.join(" && ").replaceAll("%", "\\%");
}

/** Crons differ on what two backslashes in a row mean, so an empty pair of quotes keeps any two apart. */
function quoteForCron(word: string): string {
  return quoteForShell(word)
    .replace(/\\(?=[\\%])/g, "\\''")
    .replaceAll("\n", () => `'"$NL"'`);
}

// systemd

function formatUnits({ job, watcher }: SchedulePlan): ScheduleText {
  return {
    lines: [...formatService(job), "", ...formatTimer(job), "", ...formatService(watcher), "", ...formatTimer(watcher)],
    notes: [
      "Save each of the four parts under the name in its first line. Then:",
      "  systemctl --user daemon-reload",
      `  systemctl --user enable --now ${job.id}.timer ${watcher.id}.timer`,
      "  loginctl enable-linger",
      `To try the job: systemctl --user start ${job.id}.service`,
    ],
  };
}

const UNIT_FOLDER = "~/.config/systemd/user";

function formatService({ id, cwd, variables, words }: ScheduledCommand): string[] {
  // `WorkingDirectory` takes no quotes. A final slash keeps a final space or backslash from being read as syntax.
  const folder = cwd?.replaceAll("%", "%%").replace(/(?<=[ \\])$/, "/");
  // Only a command line expands `$`.
  const command = [ENV, ...words].map((word) => quoteForSystemd(word.replaceAll("$", () => "$$")));
  return [
    `# ${UNIT_FOLDER}/${id}.service`,
    "[Service]",
    "Type=oneshot",
    ...(folder === undefined ? [] : [`WorkingDirectory=${folder}`]),
    ...Object.entries(variables).map(([name, value]) => `Environment=${quoteForSystemd(`${name}=${value}`)}`),
    `ExecStart=${command.join(" ")}`,
  ];
}

function formatTimer({ id, hours, minutes }: ScheduledCommand): string[] {
  const list = (numbers: readonly number[]): string => numbers.map((number) => `${number}`.padStart(2, "0")).join();
  return [
    `# ${UNIT_FOLDER}/${id}.timer`,
    "[Timer]",
    `OnCalendar=${hours.length === HOURS_IN_DAY ? "*" : list(hours)}:${list(minutes)}`,
    "Persistent=true",
    "[Install]",
    "WantedBy=timers.target",
  ];
}

/** systemd reads the escapes that JSON has for quotes, backslashes, tabs and line breaks. */
function quoteForSystemd(word: string): string {
  return (/^[\w@+=:,./-]+$/.test(word) ? word : JSON.stringify(word)).replaceAll("%", "%%");
}

// launchd

function formatLaunchAgents({ job, watcher }: SchedulePlan, { home, variables }: Environment): ScheduleText {
  // Claude Code finds its login in the keychain by `USER`, which launchd does not promise to set.
  const jobVariables = variables.USER ? { ...job.variables, USER: variables.USER } : job.variables;
  return {
    lines: [...formatPlist({ ...job, variables: jobVariables }, home), "", ...formatPlist(watcher, home)],
    notes: [
      "Save each of the two parts, from its `<?xml`, under the name in its second line. Then:",
      ...[job, watcher].map(({ id }) => `  launchctl bootstrap gui/$(id -u) ${locatePlist(id)}`),
      `To try the job: launchctl kickstart gui/$(id -u)/${job.id}`,
      "launchd runs them only while you are logged in, and starts a job that fell due during sleep when the Mac wakes.",
      "macOS may keep a job out of Desktop, Documents and Downloads, unless its programs have Full Disk Access.",
      MAC_LOGIN_NOTE,
    ],
  };
}

function locatePlist(id: string): string {
  return `~/Library/LaunchAgents/${id}.plist`;
}

function formatPlist({ id, hours, minutes, cwd, variables, words }: ScheduledCommand, home: string): string[] {
  const entry = (key: string, value: string): string => `<key>${key}</key>${formatXmlString(value)}`;
  const integer = (key: string, value: number): string => `<key>${key}</key><integer>${value}</integer>`;
  // An interval with no hour applies to every hour.
  const hourKeys = hours.length === HOURS_IN_DAY ? [""] : hours.map((hour) => integer("Hour", hour));
  const intervals = hourKeys.flatMap((hour) => minutes.map((minute) => hour + integer("Minute", minute)));
  const log = join(home, "Library", "Logs", `${id}.log`);
  // The watcher, which has no folder, would fill its log with a board every few minutes.
  const jobKeys = cwd === undefined ? [] : [entry("WorkingDirectory", cwd), entry("StandardOutPath", log)];
  const body = [
    entry("Label", id),
    ...jobKeys,
    entry("StandardErrorPath", log),
    "<key>EnvironmentVariables</key><dict>",
    ...Object.entries(variables).map(([name, value]) => `  ${entry(name, value)}`),
    "</dict>",
    "<key>ProgramArguments</key><array>",
    ...[ENV, ...words].map((word) => `  ${formatXmlString(word)}`),
    "</array>",
    "<key>StartCalendarInterval</key><array>",
    ...intervals.map((interval) => `  <dict>${interval}</dict>`),
    "</array>",
  ];
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<!-- ${locatePlist(id)} -->`,
    '<plist version="1.0"><dict>',
    ...body.map((line) => `  ${line}`),
    "</dict></plist>",
  ];
}

function formatXmlString(text: string): string {
  return `<string>${text.replace(/[&<>\n\t]/g, (character) => `&#${character.charCodeAt(0)};`)}</string>`;
}
