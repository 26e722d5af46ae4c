/** Finds the names of clients and projects in a title, a commit's subject or a branch. */

import { groupBy } from "../collections.js";

type Spelling = {
  readonly text: string;
  /** The name counts only as a whole word, and in its own letter case. */
  readonly isExact: boolean;
};

export type Name<Owner> = Spelling & { readonly owner: Owner };

/**
 * Tells whether a `canonicalForm` is that of a hidden name. Hidden names cannot be listed, since only hashes are kept.
 */
export type HiddenNameTest = (form: string) => boolean;

/** A name, and the characters of the text that spell it. A hidden name has no owner. */
type Mention<Owner> = { readonly owner: Owner | null; readonly start: number; readonly end: number };

/**
 * The pieces at whose edges a name may begin and end: runs of digits, the humps of `camelCase`, and single letters of
 * scripts that have no case, many of which have no spaces either.
 */
const PIECE = /\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{N}+|\p{L}/gu;
const CASED_OR_DIGIT = /[\p{Lu}\p{Ll}\p{N}]/u;

/** A hidden name is a folder's name, and file systems allow none longer than this. */
const LONGEST_HIDDEN_NAME = 255;

/** How a project's name is looked for. A name that is also a common word must match exactly. */
export function spellProject(name: string): Spelling {
  // Leading and trailing dots and underscores are dropped, so `.config` is looked for as `config`.
  const text = name.replace(/^[._]+|[._]+$/g, "");
  return { text, isExact: isCommonWord(text) };
}

/** One text for all the spellings that count as one name. Hashes of it are stored, so the rule must never change. */
export function canonicalForm({ text, isExact }: Spelling): string {
  return isExact ? `=${text}` : comparableName(text);
}

/** A name without case, accents or separators, so that `Lark Portal`, `lark-portal` and `LARKPORTAL` are equal. */
export function comparableName(name: string): string {
  return (withoutAccents(name).match(PIECE) ?? []).map(foldCase).join("");
}

function withoutAccents(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "");
}

/** Letter case is folded upwards, which makes `ß` equal to `ss`. */
function foldCase(text: string): string {
  return text.toUpperCase();
}

/** The known names, each with the project or client that owns it, ready to be looked for in texts. */
export class NameIndex<Owner> {
  private readonly byComparable: ReadonlyMap<string, readonly Name<Owner>[]>;
  private readonly longestNameLength: number;
  /** A cache by text, since a chat's title is looked up once for each piece of the chat's time. */
  private readonly knownMentions = new Map<string, readonly Mention<Owner>[]>();

  constructor(
    names: readonly Name<Owner>[],
    private readonly isHidden?: HiddenNameTest,
  ) {
    this.byComparable = groupBy(names, ({ text }) => comparableName(text));
    this.longestNameLength = isHidden ? LONGEST_HIDDEN_NAME : 0;
    for (const name of this.byComparable.keys()) this.longestNameLength = Math.max(this.longestNameLength, name.length);
  }

  /**
   * Whether a text mentions a hidden name, or a name whose owner fails `isOwn`. A name inside a longer name that passes
   * `isOwn` does not count: a client's own `acme-api` is not a mention of somebody else's `api`.
   */
  namesOthers(text: string, isOwn: (owner: Owner) => boolean): boolean {
    const mentions = this.knownMentions.get(text) ?? this.findMentions(withoutAccents(text));
    this.knownMentions.set(text, mentions);
    const own = mentions.filter(({ owner }) => owner !== null && isOwn(owner));
    return mentions.some((mention) => !own.some(({ start, end }) => start <= mention.start && mention.end <= end));
  }

  /** Tries every run of consecutive pieces of the text as a name. */
  private findMentions(text: string): Mention<Owner>[] {
    const pieces = [...text.matchAll(PIECE)];
    const mentions: Mention<Owner>[] = [];
    for (const [first, { index: start }] of pieces.entries()) {
      let comparable = "";
      for (const piece of pieces.slice(first, first + this.longestNameLength)) {
        comparable += foldCase(piece[0]);
        const end = piece.index + piece[0].length;
        const word = findWholeWord(text, start, end);
        for (const { text: name, owner, isExact } of this.byComparable.get(comparable) ?? []) {
          if (!isExact || name === word) mentions.push({ owner, start, end });
        }
        if (this.isHiddenName(comparable, word)) mentions.push({ owner: null, start, end });
      }
    }
    return mentions;
  }

  private isHiddenName(comparable: string, word: string | null): boolean {
    if (!this.isHidden) return false;
    return this.isHidden(comparable) || (word !== null && this.isHidden(canonicalForm({ text: word, isExact: true })));
  }
}

/** The characters from `start` to `end`. Null if they are part of a longer word. */
function findWholeWord(text: string, start: number, end: number): string | null {
  return CASED_OR_DIGIT.test(text.charAt(start - 1) + text.charAt(end)) ? null : text.slice(start, end);
}

/** Names that projects often have, and that titles and commit subjects use without meaning any project. */
const COMMON_WORDS = new Set(
  `admin agent agents analytics android api apis app apps archive assets auth automation backend backup base bench
  benchmark billing bin blog book bot browser bug build cache calendar chat checkout cli client clients cloud cms code
  common components config configs console content core crm dashboard data database default demo deploy design desktop
  dev develop doc docker docs documentation documents downloads editor email engine eval example examples experiments
  export extension feature files fix forms framework frontend game gateway git home homepage images import infra
  infrastructure ios jobs landing lib library libs login logs mail main master mcp media migration migrations misc
  mobile model models monitoring monorepo new news notes old ops orders package packages parser payments pipeline
  platform playground plugin plugins portal private project projects prototype proxy public python release repo report
  reports repos research review root sample sandbox schema scratch script scripts sdk search server service services
  settings setup shared shop site skills source src staging storage store sync tasks temp template templates test
  testing tests theme tmp todo tool tools ui update user users utils web webapp website wiki work worker
  workspace www`.split(/\s+/),
);

/**
 * Whether a name is likely to appear in a text by chance: it is a common word, has only one or two characters, or is
 * all digits.
 */
function isCommonWord(name: string): boolean {
  return COMMON_WORDS.has(name.toLowerCase()) || /^[a-z\d]{1,2}$|^\d+$/i.test(name);
}
