/** The contexts that tell a component about the page that it is on: the web app, or the HTML file from `nem report`. */

import type { Day } from "date-fns";
import { createContext, type JSX } from "preact";
import { useContext } from "preact/hooks";
import { Calendar } from "../../../core/time/calendar.js";
import type { About } from "../../server/reports.js";
import type { Chart } from "../../shared/charts/chart.js";
import type { linkHere, linkTo, readFromHistory, readParam, saveInHistory } from "./address.js";

export type Address = {
  readonly linkTo: typeof linkTo;
  readonly linkHere: typeof linkHere;
  readonly readParam: typeof readParam;
  readonly saveInHistory: typeof saveInHistory;
  readonly readFromHistory: typeof readFromHistory;
};

export type FigureProps = {
  readonly chart: Chart;
  /**
   * The chart takes half of the page's width. Only the HTML report uses this, since the app measures the actual width.
   */
  readonly isHalf?: true;
};

export type Page = {
  readonly calendar: Calendar;
  readonly Figure: (props: FigureProps) => JSX.Element;
  /** Functions that read and link to the page's URL. Absent in the HTML report, which has no links and no controls. */
  readonly address?: Address;
  /** Dates in this year are shown without the year. Absent in the HTML report, since it may be read in a later year. */
  readonly currentYear?: string;
  /** Shortens a chat's id. The report shows ids in place of links, for use in a command. */
  readonly shortId?: (chat: string) => string;
};

export const PageContext = createContext<Page | undefined>(undefined);

export function usePage(): Page {
  const page = useContext(PageContext);
  if (!page) throw new Error("A part was drawn outside a page.");
  return page;
}

export type AboutWithCalendar = About & { readonly calendar: Calendar };

/** The server's clock and the choices for the filters. Only the app has this context. */
export const AboutContext = createContext<AboutWithCalendar | undefined>(undefined);

export function addCalendar(about: About): AboutWithCalendar {
  return { ...about, calendar: new Calendar(about.zone, about.week_starts_on as Day) };
}

export function useAbout(): AboutWithCalendar {
  const about = useContext(AboutContext);
  if (!about) throw new Error("No view is drawn before the server has answered.");
  return about;
}
