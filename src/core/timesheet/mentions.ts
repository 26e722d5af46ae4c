/** Finds the names of clients and projects in a title, a commit's subject or a branch. */

import { groupBy } from "../group-by.js";

export type Name<Owner> = {
  readonly text: string;
  readonly owner: Owner;
  /** It counts only as a whole word, and in its own letter case. */
  readonly isExact: boolean;
};

/** A name, and the characters of the text that spell it. */
type Mention<Owner> = { readonly owner: Owner; readonly start: number; readonly end: number };

/**
 * The pieces at whose edges a name may begin and end: runs of digits, the humps of `camelCase`, and single letters of
 * scripts that have no case, many of which have no spaces either.
 */
const PIECE = /\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{N}+|\p{L}/gu;
const CASED_OR_DIGIT = /[\p{Lu}\p{Ll}\p{N}]/u;

/** The same for `Lark Portal`, `lark-portal` and `LARKPORTAL`. */
export function comparableName(name: string): string {
  return (withoutAccents(name).match(PIECE) ?? []).map(foldCase).join("");
}

function withoutAccents(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "");
}

/** By way of upper case, so that `ß` is `ss`. */
function foldCase(text: string): string {
  return text.toUpperCase();
}

export class NameIndex<Owner> {
  private readonly byComparable: ReadonlyMap<string, readonly Name<Owner>[]>;
  private readonly longest: number;

  constructor(names: readonly Name<Owner>[]) {
    this.byComparable = groupBy(names, ({ text }) => comparableName(text));
    this.longest = [...this.byComparable.keys()].reduce((most, { length }) => Math.max(most, length), 0);
  }

  /** A name inside one of the reader's own is no mention: `acme-api` does not name somebody else's `api`. */
  namesOthers(text: string, isOwn: (owner: Owner) => boolean): boolean {
    const mentions = this.findMentions(withoutAccents(text));
    const own = mentions.filter(({ owner }) => isOwn(owner));
    return mentions.some((mention) => !own.some(({ start, end }) => start <= mention.start && mention.end <= end));
  }

  private findMentions(text: string): Mention<Owner>[] {
    const pieces = [...text.matchAll(PIECE)];
    const mentions: Mention<Owner>[] = [];
    for (const [first, { index: start }] of pieces.entries()) {
      let comparable = "";
      for (const piece of pieces.slice(first, first + this.longest)) {
        comparable += foldCase(piece[0]);
        const end = piece.index + piece[0].length;
        for (const { text: name, owner, isExact } of this.byComparable.get(comparable) ?? []) {
          if (!isExact || isWholeWord(name, text, start, end)) mentions.push({ owner, start, end });
        }
      }
    }
    return mentions;
  }
}

function isWholeWord(word: string, text: string, start: number, end: number): boolean {
  return text.slice(start, end) === word && !CASED_OR_DIGIT.test(text.charAt(start - 1) + text.charAt(end));
}
