/** `waiting` is null while the page cannot tell. */
type Parts = { waiting: number | null; view: string; heading: string };

const parts: Parts = { waiting: 0, view: "", heading: "" };

/** The frame and the view each set their part of the tab's title. */
export function setTitle(some: Partial<Parts>): void {
  const { waiting, view, heading } = Object.assign(parts, some);
  // A title with no count would read as an all-clear.
  const names = [waiting === null && "Out of date", heading, view, "nem"];
  document.title = `${waiting ? `(${waiting}) ` : ""}${names.filter(Boolean).join(" · ")}`;
}
