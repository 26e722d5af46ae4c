export { ago, formatDuration as format, summariseSpan as line } from "./core/time/durations.js";
export { compute } from "./core/time/intervals.js";
export {
  type Caps,
  type Event,
  merge,
  SESSION_GAP_MS,
  type Span,
  WAIT_CAP_MS,
  WORK_CAP_MS,
} from "./core/time/span.js";
export type { Phase } from "./core/turns/phases.js";
export { type Estimate, type EstimateOptions, estimate, openStore, type Store, spanForChats } from "./ui/library.js";
