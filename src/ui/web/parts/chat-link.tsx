import type { JSX } from "preact";
import { printable } from "../../../core/printable.js";
import { dayName } from "../../words/activity.js";
import { localTime, UNKNOWN } from "../../words/figures.js";
import { useAbout } from "../about.js";
import { linkTo } from "../address.js";

type Props = {
  readonly of: { readonly chat: string | null; readonly title: string | null };
  readonly at?: string | null;
};

export function chatName({ chat, title }: Props["of"]): string {
  return printable(title ?? (chat ? `Chat ${chat.slice(0, 13)}` : "No chat"));
}

/** With `at`, it opens the turn that had last begun by then. */
export function ChatLink({ of, at }: Props): JSX.Element {
  return of.chat ? (
    <a href={linkTo("chat", { chat: of.chat, at })} title={chatName(of)}>
      {chatName(of)}
    </a>
  ) : (
    <span class="soft">{chatName(of)}</span>
  );
}

export function When({ at }: { at: string | null }): JSX.Element {
  const { calendar, now } = useAbout();
  if (at === null) return <>{UNKNOWN}</>;
  const day = localTime(calendar, at, "yyyy-MM-dd");
  const year = day.slice(0, 4) === now.slice(0, 4) ? "" : ` ${day.slice(0, 4)}`;
  return <time dateTime={at}>{`${dayName(day)}${year}, ${localTime(calendar, at, "HH:mm")}`}</time>;
}
