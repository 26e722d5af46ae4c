import type { Source } from "../source.js";
import { transcript } from "./transcript.js";

export const table: Source = {
  name: "table",
  label: "A table",
  places: () => [],
  formats: [transcript],
};
