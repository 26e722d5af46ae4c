const MIB = 2 ** 20;

/** A line with several pasted screenshots reaches about 30 MiB. */
export const LONGEST_LINE_BYTES = 64 * MIB;

/** A table or a pretty-printed JSON file. A year of events from `nem export` is about 100 MiB. */
export const LARGEST_DOCUMENT_BYTES = 256 * MIB;

/** Each chat of a table is held until its end, and then worked out whole. */
export const MOST_CHATS_IN_TABLE = 250_000;
export const MOST_ROWS_IN_CHAT = 1_000_000;

/** The largest transcripts reported are under 1 GiB. */
export const LARGEST_EXPANSION_BYTES = 2048 * MIB;

export function describeBytes(bytes: number): string {
  if (bytes < MIB) return `${Math.ceil(bytes / 1024)} KiB`;
  return bytes < 1024 * MIB ? `${+(bytes / MIB).toFixed(1)} MiB` : `${+(bytes / MIB / 1024).toFixed(1)} GiB`;
}
