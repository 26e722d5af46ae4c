export { type Estimate, type EstimateOptions, estimate, openStore, type Store, spanForChats } from "./library.js";
export { ago, format, line } from "./timing/format.js";
export type { Phase } from "./timing/phases.js";
export {
  type Caps,
  compute,
  type Event,
  merge,
  SESSION_GAP_MS,
  type Span,
  WAIT_CAP_MS,
  WORK_CAP_MS,
} from "./timing/span.js";
