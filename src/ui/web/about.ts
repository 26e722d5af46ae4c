import type { Day } from "date-fns";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { Calendar } from "../../core/calendar.js";
import type { About } from "../server/reports.js";

export type AboutWithCalendar = About & { readonly calendar: Calendar };

export const AboutContext = createContext<AboutWithCalendar | undefined>(undefined);

export function addCalendar(about: About): AboutWithCalendar {
  return { ...about, calendar: new Calendar(about.zone, about.week_starts_on as Day) };
}

export function useAbout(): AboutWithCalendar {
  const about = useContext(AboutContext);
  if (!about) throw new Error("No view is drawn before the server has answered.");
  return about;
}
