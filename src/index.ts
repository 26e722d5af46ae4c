export { ago, format, line } from "./core/format.js";
export type { Phase } from "./core/phases.js";
export {
  type Caps,
  type Event,
  merge,
  SESSION_GAP_MS,
  type Span,
  WAIT_CAP_MS,
  WORK_CAP_MS,
} from "./core/span.js";
export { compute } from "./core/totals.js";
export { type Estimate, type EstimateOptions, estimate, openStore, type Store, spanForChats } from "./ui/library.js";
