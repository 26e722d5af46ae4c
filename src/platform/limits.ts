/** The largest inputs that nem reads. Anything larger is refused, so that it cannot exhaust the memory. */

const MIB = 2 ** 20;

/** One line of a transcript. A line with several pasted screenshots reaches about 30 MiB. */
export const LONGEST_LINE_BYTES = 64 * MIB;

/** A table or a pretty-printed JSON file. A year of events from `nem export` is about 100 MiB. */
export const LARGEST_DOCUMENT_BYTES = 256 * MIB;

/**
 * This limit and the next exist because each chat of an imported table is kept in memory until the table ends, and is
 * then derived whole.
 */
export const MOST_CHATS_IN_TABLE = 250_000;
export const MOST_ROWS_IN_CHAT = 1_000_000;

/** A compressed transcript, once decompressed. The largest transcripts reported are under 1 GiB. */
export const LARGEST_EXPANSION_BYTES = 2048 * MIB;

export function describeBytes(bytes: number): string {
  if (bytes < MIB) return `${Math.ceil(bytes / 1024)} KiB`;
  const mib = bytes / MIB;
  if (mib < 1024) return `${Number(mib.toFixed(1))} MiB`;
  return `${Number((mib / 1024).toFixed(1))} GiB`;
}
