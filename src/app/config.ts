import type { Day } from "date-fns";
import type { Clients } from "../core/clients.js";
import type { Caps } from "../core/span.js";
import type { TimesheetSettings } from "./timesheet/settings.js";

/** The user's settings. */
export type Config = {
  readonly caps: Partial<Caps>;
  readonly timeZone: string | undefined;
  readonly weekStartsOn: Day;
  /** A project's name or path, and the name to report it under. */
  readonly aliases: ReadonlyMap<string, string>;
  /** Names or paths of projects that are neither imported nor reported. */
  readonly exclude: readonly string[];
  readonly storeTitles: boolean;
  readonly storeWords: boolean;
  /** A program and its arguments. */
  readonly notifyCommand: readonly string[] | undefined;
  /** The prompt hook gives the agent the times, and with `askGuess` asks for its guess too. */
  readonly tellTime: boolean;
  readonly askGuess: boolean;
  readonly clients: Clients;
  readonly timesheet: TimesheetSettings;
};

export const DEFAULT_CONFIG: Config = {
  caps: {},
  timeZone: undefined,
  weekStartsOn: 1,
  aliases: new Map(),
  exclude: [],
  storeTitles: true,
  storeWords: true,
  notifyCommand: undefined,
  tellTime: false,
  askGuess: false,
  clients: new Map(),
  timesheet: {},
};
