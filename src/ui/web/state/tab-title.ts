/** The title of the browser's tab, which shows how many chats need the user. */

/** `waiting` is how many chats need the user, or null while the page cannot tell. */
type TitleParts = { waiting: number | null; view: string; heading: string };

const titleParts: TitleParts = { waiting: 0, view: "", heading: "" };

/**
 * Updates the given parts of the browser tab's title. `Frame` sets `waiting` and `view`, and `Heading` sets `heading`.
 */
export function setTitle(some: Partial<TitleParts>): void {
  const { waiting, view, heading } = Object.assign(titleParts, some);
  // If the count is unknown, the title says "Out of date". A title with no count would imply that no chat is waiting.
  const names = [waiting === null && "Out of date", heading, view, "nem"];
  document.title = `${waiting ? `(${waiting}) ` : ""}${names.filter(Boolean).join(" · ")}`;
}
