import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { ListedTurn } from "../../../app/rows/turns.js";
import { count } from "../../../core/format.js";
import { groupBy } from "../../../core/group-by.js";
import { largest } from "../../render/charts.js";
import { AGENT_TIME_NOTE } from "../../words/causes.js";
import { STARTED_COLUMN } from "../../words/columns.js";
import { localTime } from "../../words/figures.js";
import { TURN_COLUMNS } from "../../words/turns.js";
import { useAbout } from "../about.js";
import type { Params } from "../address.js";
import { linkHere, linkTo, NO_FILTERS, NO_RANGE, param } from "../address.js";
import { useReport } from "../api.js";
import { CauseBar, CauseLegend } from "../parts/cause-bar.js";
import { chatName, When } from "../parts/chat-link.js";
import { Loaded } from "../parts/loaded.js";
import { Heading, Section } from "../parts/section.js";
import { Tiles } from "../parts/tiles.js";
import { Waterfall } from "./waterfall.js";

/** The browser lays out only the lists that are in sight. */
const TURNS_PER_LIST = 20;

/** A chat is shown whole, whatever the range and the filters. */
export function ChatView(): JSX.Element {
  const whole = { ...NO_RANGE, ...NO_FILTERS, target: param("chat") };
  const [figures, listed, { calendar }] = [useReport("chats", whole), useReport("turns", whole), useAbout()];
  return (
    <Loaded from={figures}>
      {({ chats: [chat, another] }) => {
        if (!chat || another) return <p class="empty">There is no such chat with timed activity.</p>;
        const note = (
          <>
            <a href={linkTo("history", { target: chat.project })}>{chat.project}</a> · {chat.source} ·{" "}
            <a href={linkTo("day", { day: localTime(calendar, openedAt() ?? chat.last, "yyyy-MM-dd") })}>its day</a> ·{" "}
            <code>{chat.chat}</code>
          </>
        );
        return (
          <Heading isName title={chatName(chat)} note={note}>
            <Tiles figures={chat} within={whole} />
            <Section
              title={count(chat.turns, "turn")}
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

function openedAt(): string | undefined {
  return Number.isNaN(Date.parse(param("at") ?? "")) ? undefined : param("at");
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
