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
  /** An address that takes a POST for each notice. It is a secret: whoever knows it can read or send them. */
  readonly notifyUrl: string | undefined;
  readonly notifyDesktop: boolean;
  /** How long a turn must last for its end to be told. Infinity is `off`, and undefined is not set. */
  readonly notifyDoneAfterMs: number | undefined;
  /** Whether a hook may leave a follower running. */
  readonly background: boolean;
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
  notifyUrl: undefined,
  notifyDesktop: false,
  notifyDoneAfterMs: undefined,
  background: true,
  tellTime: false,
  askGuess: false,
  clients: new Map(),
  timesheet: {},
};
