import type { Guess, Opening } from "../core/events.js";
import { advanceChatSoFar, type ChatSoFar, NEW_CHAT } from "../core/turns/chat-so-far.js";
import type { Turn } from "../core/turns/turn.js";

/** A turn to forecast. What is not known is left out, and the forecast is wider for it. */
export type TurnContext = {
  readonly chat?: string;
  readonly source?: string;
  readonly project?: string | null;
  readonly startedAtMs: number;
  readonly opening?: Opening & { readonly kind?: string };
  readonly chatSoFar?: ChatSoFar;
  /** Only what it had shown by the forecast's moment is ever read. */
  readonly turn?: Turn;
  /** Guesses from a file, which count as if the agent had made them in the turn. */
  readonly filedGuesses?: readonly Guess[];
};

/** A turn that is in the store. */
export type PastTurn = TurnContext & { readonly chat: string; readonly source: string; readonly turn: Turn };

type ChatOfTurns = {
  readonly id: string;
  readonly source: string;
  readonly project: string | null;
  readonly turns: readonly Turn[];
  readonly head?: { readonly soFar: ChatSoFar };
};

/** The turn's own guesses and the filed ones, oldest first. */
export function listGuesses({ turn, filedGuesses }: TurnContext): readonly Guess[] {
  const own = turn?.guesses ?? [];
  return filedGuesses ? [...own, ...filedGuesses].sort((a, b) => a.atMs - b.atMs) : own;
}

export function pastTurnLengthMs({ turn }: PastTurn): number {
  return turn.endedAtMs - turn.startedAtMs;
}

/** Each turn of a chat with what came before it, and all that comes before the next. */
export function listPastTurns(chat: ChatOfTurns): { pastTurns: PastTurn[]; next: ChatSoFar } {
  let next = chat.head?.soFar ?? NEW_CHAT;
  const pastTurns = chat.turns.map((turn) => {
    const pastTurn = toPastTurn(chat, turn, next);
    next = advanceChatSoFar(next, turn);
    return pastTurn;
  });
  return { pastTurns, next };
}

export function toPastTurn({ id, source, project }: ChatOfTurns, turn: Turn, chatSoFar: ChatSoFar): PastTurn {
  return { chat: id, source, project, startedAtMs: turn.startedAtMs, opening: turn.opener, chatSoFar, turn };
}
