import type { AboutWithCalendar } from "./about.js";
import { linkHere, linkTo, readParam, saveInHistory, readFromHistory } from "./address.js";
import type { Page } from "./page.js";
import { MeasuredFigure } from "./parts/figure.js";

export function appPage({ calendar, now }: AboutWithCalendar): Page {
  return {
    calendar,
    Figure: MeasuredFigure,
    address: { linkTo, linkHere, param: readParam, remember: saveInHistory, remembered: readFromHistory },
    currentYear: calendar.label(Date.parse(now), "yyyy"),
  };
}
