import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Board, BoardRow } from "../../../app/live/board.js";
import { AGENT } from "../../charts/colours.js";
import { boardSummary, needsUser, STATE_TONES, whenNeeded, whyOrWhat } from "../../words/board.js";
import { capitalised, turnLength } from "../../words/figures.js";
import { useAbout } from "../about.js";
import { linkTo } from "../address.js";
import type { Loading } from "../api.js";
import { isNotifying, setNotifying } from "../notifications.js";
import { ChatLink } from "../parts/chat-link.js";
import { Loaded } from "../parts/loaded.js";
import { Heading, Section, Words } from "../parts/section.js";
import { StallList } from "../parts/stall-list.js";

export function NowView({ board }: { board: Loading<Board> }): JSX.Element {
  const about = useAbout();
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const nowMs = about.nowMs();
  return (
    <Loaded from={board}>
      {(data) => {
        const summary = boardSummary(data, nowMs);
        const note =
          data.chats.some(({ p90_s }) => p90_s !== null) &&
          "Each bar is a turn so far, and then the window in which it ends 8 times in 10.";
        return (
          <Heading title={capitalised(summary)} note={note} controls={<NotifySwitch />}>
            {data.chats.length === 0 && (
              <p class="empty">
                A chat appears here as soon as you start one. <a href={linkTo("day")}>See the latest day</a>
              </p>
            )}
            <ul class="board">
              {data.chats.map((row) => (
                <BoardCard key={row.chat ?? row.file} row={row} nowMs={nowMs} />
              ))}
            </ul>
            {data.stalls.length > 0 && (
              <Section title="Runs that died lately">
                <StallList stalls={data.stalls} />
              </Section>
            )}
          </Heading>
        );
      }}
    </Loaded>
  );
}

function BoardCard({ row, nowMs }: { row: BoardRow; nowMs: number }): JSX.Element {
  const { calendar } = useAbout();
  const [elapsedS, why] = [Math.max(0, nowMs - Date.parse(row.since)) / 1000, whyOrWhat(row)];
  return (
    <li class={`card ${STATE_TONES[row.state]}-edge`}>
      <div>
        <h2>
          <ChatLink of={row} at={row.last} />
        </h2>
        <p>
          <b class={STATE_TONES[row.state]}>{capitalised(row.state.replace("-", " "))}</b> for {turnLength(elapsedS)}
          {why.text && (
            <>
              {" "}
              · <Words {...why} />
            </>
          )}{" "}
          · {[row.project, row.source].filter(Boolean).join(" · ")}
        </p>
      </div>
      <div>
        <p class="when">
          Needs you:{" "}
          <b>
            <Words {...whenNeeded(row, { calendar, nowMs })} />
          </b>
        </p>
        {row.p90_s !== null && !needsUser(row) && row.unusual !== "silent" && (
          <WindowBar row={row} elapsedS={elapsedS} />
        )}
      </div>
    </li>
  );
}

function WindowBar({ row: { p10_s, p50_s, p90_s }, elapsedS }: { row: BoardRow; elapsedS: number }): JSX.Element {
  const share = (seconds: number): string => `${(100 * seconds) / (elapsedS + (p90_s ?? 0) || 1)}%`;
  return (
    <div class="track" aria-hidden="true">
      <i style={{ width: share(elapsedS), background: AGENT }} />
      <i class="window" style={{ left: share(elapsedS + (p10_s ?? 0)), right: 0 }} />
      {p50_s !== null && <i class="typical" style={{ left: share(elapsedS + p50_s) }} />}
    </div>
  );
}

function NotifySwitch(): JSX.Element {
  const [[isOn, setOn], [isRefused, setRefused]] = [useState(isNotifying), useState(false)];
  const toggle = async (): Promise<void> => {
    const isNowOn = await setNotifying(!isOn);
    setRefused(!isOn && !isNowOn);
    setOn(isNowOn);
  };
  return (
    <>
      {isRefused && (
        <span class="doubtful" role="status">
          The browser blocks notifications for this page.
        </span>
      )}
      <button type="button" onClick={toggle}>
        {isOn ? "Stop notifying me" : "Notify me"}
      </button>
    </>
  );
}
