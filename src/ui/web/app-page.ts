import type { Known } from "./about.js";
import { linkHere, linkTo, param, remember, remembered } from "./address.js";
import type { Page } from "./page.js";
import { MeasuredFigure } from "./parts/figure.js";

export function appPage({ calendar, now }: Known): Page {
  return {
    calendar,
    Figure: MeasuredFigure,
    address: { linkTo, linkHere, param, remember, remembered },
    currentYear: calendar.label(Date.parse(now), "yyyy"),
  };
}
