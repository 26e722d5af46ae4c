export { openStore, type Store, spanForChats } from "./library.js";
export { ago, format, line } from "./timing/format.js";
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
