import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { BoardRow } from "../../../app/live/board.js";
import type { ListedTurn, WaterfallStep } from "../../../app/reports/turns.js";
import type { Cause } from "../../../core/causes/causes.js";
import { groupBy } from "../../../core/collections.js";
import { count } from "../../../core/numbers.js";
import { printable } from "../../../core/printable.js";
import { largest } from "../../../core/statistics.js";
import { durationTicks } from "../../shared/charts/chart.js";
import { causeColour } from "../../shared/colours.js";
import { STARTED_COLUMN } from "../../shared/columns.js";
import { callLength, localTime, turnLength } from "../../shared/figures.js";
import { AGENT_TIME_NOTE, CAUSE_LABELS } from "../../shared/labels/causes.js";
import { TURN_COLUMNS } from "../../shared/labels/time-columns.js";
import { BoardCard, useBoardClock } from "../parts/board-card.js";
import { chatName, When } from "../parts/chat-link.js";
import { Heading, Section } from "../parts/headings.js";
import { Loaded } from "../parts/loaded.js";
import { StallList } from "../parts/stall-list.js";
import { Tiles } from "../parts/tiles.js";
import { CauseBar, CauseLegend } from "../sections/causes.js";
import { linkHere, linkTo, NO_FILTERS, NO_RANGE, type Params, readParam } from "../state/address.js";
import type { LiveBoard } from "../state/live-board.js";
import { useAbout } from "../state/page.js";
import { useReport } from "../state/reports.js";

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

export function Waterfall({ turn, whole }: { turn: ListedTurn; whole: Params }): JSX.Element {
  return (
    <div class="waterfall">
      <Loaded from={useReport("waterfall", { ...whole, turn: String(turn.ordinal) })}>
        {({ steps }) => {
          const fullS = largest(steps.flatMap(({ bars }) => bars.map(({ to_s }) => to_s))) || 1;
          const share = (seconds: number): string => `${(100 * seconds) / fullS}%`;
          const slowest = steps
            .filter(({ name }) => name)
            .toSorted((a, b) => (b.duration_s ?? 0) - (a.duration_s ?? 0))[0];
          const facts = [
            turn.model,
            `begun by ${turn.trigger}`,
            slowest?.duration_s && `slowest timed call: ${slowest.name}, ${callLength(slowest.duration_s)}`,
          ];
          return (
            <>
              <p>{facts.filter(Boolean).join(" · ")}</p>
              <div class="step" aria-hidden="true">
                <span />
                <span />
                <div class="axis">
                  {durationTicks(fullS * 0.93, 4).map((s) => (
                    <span key={s} style={{ left: share(s) }}>
                      {s === 0 ? "0" : turnLength(s)}
                    </span>
                  ))}
                </div>
              </div>
              {steps.map((step, index) => (
                <div key={index} class={step === slowest ? "step slowest" : "step"}>
                  <span title={nameOf(step)}>
                    {step.nested && "↳ "}
                    {nameOf(step)}
                    {step.failed && <span class="bad"> failed</span>}
                  </span>
                  <span>{step.duration_s === null ? "untimed" : callLength(step.duration_s)}</span>
                  <div class="track">
                    {step.bars.map(({ from_s, to_s, cause }) => (
                      <i
                        key={`${cause} ${from_s}`}
                        title={`${labelOfCause(cause)} · ${callLength(to_s - from_s)}`}
                        style={{ left: share(from_s), width: share(to_s - from_s), background: causeColour(cause) }}
                      />
                    ))}
                  </div>
                </div>
              ))}
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

function nameOf({ name, cause }: WaterfallStep): string {
  return name === null ? labelOfCause(cause) : printable(name);
}

function labelOfCause(cause: Cause): string {
  return CAUSE_LABELS.find(([key]) => key === `${cause}_s`)?.[1] ?? cause;
}
