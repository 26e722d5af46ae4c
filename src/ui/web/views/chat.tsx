import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { BoardRow } from "../../../app/live/board.js";
import type { ListedTurn } from "../../../app/rows/turns.js";
import { count } from "../../../core/format.js";
import { groupBy } from "../../../core/group-by.js";
import { printable } from "../../../core/printable.js";
import { largest } from "../../render/charts.js";
import { AGENT_TIME_NOTE } from "../../words/causes.js";
import { STARTED_COLUMN } from "../../words/columns.js";
import { localTime } from "../../words/figures.js";
import { TURN_COLUMNS } from "../../words/turns.js";
import { useAbout } from "../about.js";
import type { Params } from "../address.js";
import { linkHere, linkTo, NO_FILTERS, NO_RANGE, readParam } from "../address.js";
import { useReport } from "../api.js";
import type { LiveBoard } from "../live-board.js";
import { BoardCard, useBoardClock } from "../parts/board-card.js";
import { CauseBar, CauseLegend } from "../parts/cause-bar.js";
import { chatName, When } from "../parts/chat-link.js";
import { Loaded } from "../parts/loaded.js";
import { Heading, Section } from "../parts/section.js";
import { StallList } from "../parts/stall-list.js";
import { Tiles } from "../parts/tiles.js";
import { Waterfall } from "./waterfall.js";

/** The browser lays out only the lists that are in sight. */
const TURNS_PER_LIST = 20;

/** A chat is shown whole, whatever the range and the filters. */
export function ChatView({ board }: { board: LiveBoard }): JSX.Element {
  const whole = { ...NO_RANGE, ...NO_FILTERS, target: readParam("chat") };
  const answer = useReport("chat", whole);
  const listed = useReport("turns", whole);
  const { calendar } = useAbout();
  // A written ETA can put a chat on the board before the store knows of it, and so with no source.
  const row = board.answer.data?.chats.find(({ chat }) => chat === whole.target);
  if (answer.error && row?.source === null) return <UntimedChat chat={row} board={board} whole={whole} />;
  return (
    <Loaded from={answer}>
      {({ chat, figures }) => {
        if (!chat) return <p class="empty">There is no such chat.</p>;
        if (!figures) return <UntimedChat chat={chat} board={board} whole={whole} />;
        const note = (
          <>
            <a href={linkTo("history", { target: chat.project })}>{chat.project}</a> · {chat.source} ·{" "}
            <a href={linkTo("day", { day: localTime(calendar, openedAt() ?? figures.last, "yyyy-MM-dd") })}>its day</a>{" "}
            · <code>{chat.chat}</code>
          </>
        );
        return (
          <Heading isName title={chatName(chat)} note={note}>
            <ChatStatus board={board} whole={whole} />
            <Tiles figures={figures} within={whole} />
            <Section
              title={count(figures.turns, "turn")}
              note={`Choose a turn to see its calls. The bar is its agent time, by cause. ${AGENT_TIME_NOTE}`}
            >
              <Loaded from={listed}>{({ turns }) => <Turns turns={turns} whole={whole} />}</Loaded>
            </Section>
          </Heading>
        );
      }}
    </Loaded>
  );
}

type UntimedProps = {
  readonly chat: Pick<BoardRow, "chat" | "title" | "project" | "source">;
  readonly board: LiveBoard;
  readonly whole: Params;
};

/** A chat with no time to show, as before its first reply. */
function UntimedChat({ chat, board, whole }: UntimedProps): JSX.Element {
  const note = (
    <>
      {printable([chat.project, chat.source, ""].filter((part) => part !== null).join(" · "))}
      <code>{chat.chat}</code>
    </>
  );
  return (
    <Heading isName title={chatName(chat)} note={note}>
      <ChatStatus board={board} whole={whole} />
      <p class="empty">nem has timed no reply in this chat yet. Its turns appear here as soon as there is one.</p>
    </Heading>
  );
}

/** What the chat is doing now, and why it died if it was a run that did. */
function ChatStatus({ board, whole }: { board: LiveBoard; whole: Params }): JSX.Element {
  const nowMs = useBoardClock(board);
  const row = board.answer.data?.chats.find(({ chat }) => chat === whole.target);
  const stalls = useReport("stalls", whole, "beat").data?.stalls ?? [];
  return (
    <>
      {row && (
        <ul class="board">
          <BoardCard row={row} nowMs={nowMs} isOutOfDate={board.problem !== undefined} />
        </ul>
      )}
      {stalls.length > 0 && (
        <Section title="Why it stopped">
          <StallList stalls={stalls} />
        </Section>
      )}
    </>
  );
}

function openedAt(): string | undefined {
  return Number.isNaN(Date.parse(readParam("at") ?? "")) ? undefined : readParam("at");
}

function Turns({ turns, whole }: { turns: readonly ListedTurn[]; whole: Params }): JSX.Element {
  const at = openedAt();
  const open =
    at === undefined
      ? undefined
      : (turns.findLast(({ started_at }) => Date.parse(started_at) <= Date.parse(at)) ?? turns[0]);
  const [fullS, list] = [largest(turns.map(({ causes }) => causes.agent_s)), useRef<HTMLDivElement>(null)];
  // A turn that is opened later is in sight already.
  useEffect(() => list.current?.querySelector(".open")?.scrollIntoView({ block: "nearest" }), []);
  return (
    <>
      <CauseLegend of={turns.map(({ causes }) => causes)} />
      <div class="turn-heads">
        <span />
        <span>{STARTED_COLUMN.head}</span>
        <span>{TURN_COLUMNS.startToEnd.head}</span>
        <span>{TURN_COLUMNS.agent.head}</span>
      </div>
      <div ref={list}>
        {[...groupBy(turns, ({ ordinal }) => ordinal - (ordinal % TURNS_PER_LIST))].map(([first, some]) => (
          <ol key={first} class={open && some.includes(open) ? "turns" : "turns closed"} start={first + 1}>
            {some.map((turn) => (
              <li key={turn.ordinal} class={turn === open ? "open" : undefined}>
                <a
                  href={linkHere({ at: turn === open ? undefined : turn.started_at })}
                  aria-expanded={turn === open}
                  data-replace
                >
                  <span class="soft">{turn.ordinal + 1}</span>
                  <When at={turn.started_at} />
                  <b>{TURN_COLUMNS.startToEnd.cell(turn)}</b>
                  <span>
                    <CauseBar split={turn.causes} fullS={fullS} />
                  </span>
                  <span class="soft minor">
                    {count(turn.tool_calls, "call")} · {turn.outcome}
                  </span>
                </a>
                {turn === open && <Waterfall turn={turn} whole={whole} />}
              </li>
            ))}
          </ol>
        ))}
      </div>
    </>
  );
}
