/** The thread in which a chat's turns happen. Any name that does not start with `#` is a subagent's. */
export const MAIN_THREAD = "";
/** What the chat's hooks reported. */
export const HOOK_THREAD = "#hooks";
/** A second record that the agent keeps of the chat. It gives the turns only while there is no first. */
export const FALLBACK_THREAD = "#spare";
/** What a headless run printed. It gives the turns only while there is no transcript. */
export const LOG_THREAD = "#log";
/** A table's rows. They count only while there is none of these. */
export const TABLE_THREAD = "#table";

export function isSubagent(thread: string): boolean {
  return thread !== MAIN_THREAD && !thread.startsWith("#");
}

/** Whether it is a record of the chat's own turns, which also says where the chat began. */
export function isOwnThread(thread: string): boolean {
  return !isSubagent(thread) && thread !== HOOK_THREAD;
}

/** The start of the id of a chat that is known only from a log which names none. */
export const NAMELESS_LOG_PREFIX = "log-";
