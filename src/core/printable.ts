/** Makes outside text safe to show, or to put into a command. */

/** Control characters, line separators and the marks that change the direction of text. */
export const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/**
 * The invisible direction marks that are common in Arabic and Hebrew text. They are dropped rather than replaced with
 * U+FFFD, since the text reads well without them.
 */
const DIRECTION_MARK = /[\u061c\u200e\u200f]/;

/** Text from a transcript, a flag or a file name, made safe for one line of a terminal, a page or a notice. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    if (DIRECTION_MARK.test(character)) return "";
    return /\s/.test(character) ? " " : "\ufffd";
  });
}

/** `printable`, for text that may have several lines. */
export function printableLines(text: string): string {
  return text.split(/\r?\n/).map(printable).join("\n");
}

/** A word of a command line, quoted so that a POSIX shell takes it as text. */
export function quoteForShell(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
