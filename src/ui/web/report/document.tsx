/** The file that `nem report` writes: the app's sections and styles, rendered once, with no script. */

import type { JSX } from "preact";
import { renderToString } from "preact-render-to-string";
import type { Overview } from "../../../app/overview/overview.js";
import { printableLines } from "../../../core/printable.js";
import { THEME } from "../../charts/theme.js";
import type { View } from "../../render/view.js";
import { PARALLEL_CHATS } from "../../words/groups.js";
import { PageContext } from "../page.js";
import figures from "../styles/figures.css?inline";
import frame from "../styles/frame.css?inline";
import narrow from "../styles/narrow.css?inline";
import report from "../styles/report.css?inline";
import text from "../styles/text.css?inline";
import { ReportContents } from "./contents.js";
import { FixedFigure } from "./fixed-figure.js";

const STYLE = [THEME, text, frame, figures, narrow, report].join("\n");

type Props = {
  readonly overview: Overview;
  readonly view: View;
  /** A line above everything. */
  readonly notice: string | undefined;
};

export function renderReport(props: Props): string {
  // Preact escapes markup, and lets control characters through.
  return printableLines(`<!doctype html>\n${renderToString(<ReportDocument {...props} />)}\n`);
}

function ReportDocument({ overview, view, notice }: Props): JSX.Element {
  const { calendar, shortId } = view;
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta
          http-equiv="Content-Security-Policy"
          content="default-src 'none'; style-src 'unsafe-inline'; img-src data:"
        />
        <link rel="icon" href="data:," />
        <title>nem: {view.label}</title>
        <style dangerouslySetInnerHTML={{ __html: STYLE }} />
      </head>
      <body>
        <main>
          {notice && <p class="notice">{notice}</p>}
          <PageContext.Provider value={{ calendar, shortId, Figure: FixedFigure }}>
            <ReportContents overview={overview} view={view} />
          </PageContext.Provider>
        </main>
        <footer>
          Active time is the agent's work plus your time between its turns, with long gaps capped; {PARALLEL_CHATS}.
          Clock time counts them once. Made by nem on {calendar.label(view.nowMs)}.
        </footer>
      </body>
    </html>
  );
}
