import type { Day } from "date-fns";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { Calendar } from "../../core/calendar.js";
import type { About } from "../server/reports.js";

export type Known = About & {
  readonly calendar: Calendar;
  /** The server's clock, which in the demo stands still. */
  nowMs(): number;
};

export const AboutContext = createContext<Known | undefined>(undefined);

export function known(about: About, atMs: number): Known {
  return {
    ...about,
    calendar: new Calendar(about.zone, about.week_starts_on as Day),
    nowMs: () => Date.parse(about.now) + (about.demo ? 0 : Date.now() - atMs),
  };
}

export function useAbout(): Known {
  const about = useContext(AboutContext);
  if (!about) throw new Error("No view is drawn before the server has answered.");
  return about;
}
