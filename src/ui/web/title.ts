const parts = { waiting: 0, view: "", heading: "" };

/** The frame and the view each set their part of the tab's title. */
export function setTitle(some: Partial<typeof parts>): void {
  const { waiting, view, heading } = Object.assign(parts, some);
  document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${[heading, view, "nem"].filter(Boolean).join(" · ")}`;
}
