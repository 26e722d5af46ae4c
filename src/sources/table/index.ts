import type { Source } from "../source.js";
import { transcript } from "./transcript.js";

export const table: Source = {
  name: "table",
  label: "A table",
  gives: [],
  verified: "run",
  places: () => [],
  formats: [transcript],
};
