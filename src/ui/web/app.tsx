import type { JSX } from "preact";
import { render } from "preact";
import { useContext, useErrorBoundary, useMemo, useRef } from "preact/hooks";
import type { Board } from "../../app/live/board.js";
import { waitingRows } from "../words/board.js";
import type { Known } from "./about.js";
import { AboutContext, known } from "./about.js";
import type { ViewName } from "./address.js";
import { linkHere, NO_FILTERS, NO_RANGE, shared, useAddress, withParams } from "./address.js";
import type { Loading } from "./api.js";
import { useReport } from "./api.js";
import { appPage } from "./app-page.js";
import { NewsContext, useNews } from "./news.js";
import { useNotifications } from "./notifications.js";
import { PageContext } from "./page.js";
import { Filters } from "./parts/filters.js";
import { Waiting } from "./parts/loaded.js";
import { Heading } from "./parts/section.js";
import { setTitle } from "./title.js";
import { signIn } from "./token.js";
import { ChatView } from "./views/chat.js";
import { ChatsView } from "./views/chats.js";
import { DayView } from "./views/day.js";
import { ForecastsView } from "./views/forecasts.js";
import { HistoryView } from "./views/history.js";
import { NowView } from "./views/now.js";
import { ProfileView } from "./views/profile.js";
import { RunsView } from "./views/runs.js";
import { TimesheetView } from "./views/timesheet.js";

const TABS: Readonly<Partial<Record<ViewName, string>>> = {
  now: "Now",
  history: "History",
  day: "Day",
  chats: "Chats",
  profile: "Profile",
  runs: "Runs",
  timesheet: "Timesheet",
  forecasts: "Forecasts",
};

const VIEWS: Readonly<Record<string, (props: { board: Loading<Board> }) => JSX.Element>> = {
  now: NowView,
  history: HistoryView,
  day: DayView,
  chats: ChatsView,
  chat: ChatView,
  profile: ProfileView,
  runs: RunsView,
  timesheet: TimesheetView,
  forecasts: ForecastsView,
} satisfies Record<ViewName, unknown>;

function App(): JSX.Element {
  const [[fault], news] = [useErrorBoundary(), useNews()];
  if (fault)
    return (
      <p class="problem" role="alert">
        This page failed, which is a fault of nem's own: {String(fault)}. <a href={location.origin}>Start again</a>
      </p>
    );
  return (
    <NewsContext.Provider value={news}>
      <Frame />
    </NewsContext.Provider>
  );
}

function Frame(): JSX.Element {
  useAddress();
  const name = location.pathname.slice(1) || "now";
  const [View, tab] = [Object.hasOwn(VIEWS, name) ? VIEWS[name] : undefined, name === "chat" ? "chats" : name];
  const [{ problem }, { data, atMs = 0, error }] = [useContext(NewsContext), useReport("about", {}, "beat")];
  // While a new filter's answer is on its way, the last one holds the page together.
  const latest = useRef<Known>(undefined);
  const about = useMemo(() => (data ? known(data, atMs) : latest.current), [data, atMs]);
  latest.current = about;
  const board = useReport("watch", NO_RANGE, "beat");
  const waiting = about && board.data ? waitingRows(board.data.chats, about.nowMs()) : undefined;
  useNotifications(waiting);
  const title = Object.entries(TABS).find(([one]) => one === tab)?.[1];
  setTitle({ waiting: waiting?.length ?? 0, view: title ?? "Not found" });
  return (
    <AboutContext.Provider value={about}>
      <header>
        <span class="brand">nem</span>
        <nav aria-label="Views">
          {Object.entries(TABS).map(([one, label]) => (
            <a key={one} href={withParams(`/${one}`, shared())} aria-current={one === tab ? "page" : undefined}>
              {label}
              {one === "now" && waiting?.length ? <span class="count">{waiting.length}</span> : null}
            </a>
          ))}
        </nav>
        {about?.demo && <span class="soft">Demo: a made-up history</span>}
      </header>
      <main tabIndex={-1}>
        {problem && (
          <p class="problem" role="alert">
            {problem}
          </p>
        )}
        {about?.has_history && name !== "chat" && <Filters hasRange={name !== "now" && name !== "day"} />}
        {error && error !== problem ? (
          <p class="problem" role="alert">
            {error} <a href={linkHere({ ...NO_RANGE, ...NO_FILTERS })}>Clear the range and filters</a>
          </p>
        ) : !about ? (
          !error && <Waiting />
        ) : !View ? (
          <Heading title="There is no such view" />
        ) : about.has_history || name === "runs" ? (
          <PageContext.Provider value={appPage(about)}>
            <View board={board} />
          </PageContext.Provider>
        ) : (
          <>
            <Heading title="No history yet" />
            <pre>{about.why_empty.replace("nem --demo", "nem serve --demo")}</pre>
          </>
        )}
      </main>
      <footer>{about && `Times are in ${about.zone}.`}</footer>
    </AboutContext.Provider>
  );
}

void signIn().then(() => render(<App />, document.body));
