import { Failure } from "../../platform/errors.js";
import { describeBytes, LARGEST_DOCUMENT_BYTES } from "../../platform/limits.js";

const OPENING = /^(?:\{|\[\s*\{?)\s*$/;

/** Gathers the lines of a pretty-printed JSON value, which begins and ends at the left margin. */
export class JsonDocument {
  readonly lines: string[] = [];
  private length = 0;

  private constructor(private readonly isArray: boolean) {}

  static openedBy(line: string): JsonDocument | undefined {
    if (!OPENING.test(line)) return undefined;
    const document = new JsonDocument(line.startsWith("["));
    document.add(line);
    return document;
  }

  /** A `stray` line is another program's, written in between. A line that `breaks` shows that this was no document. */
  placeOf(line: string): "inside" | "last" | "stray" | "breaks" {
    if ((this.isArray ? /^(?:\}\s*)?\]\s*$/ : /^\}\s*$/).test(line)) return "last";
    if (!this.isArray && line.startsWith("{")) return "breaks";
    return /^(?:[\s"{}\]]|$)/.test(line) ? "inside" : "stray";
  }

  add(line: string): void {
    this.length += line.length + 1;
    if (this.length > LARGEST_DOCUMENT_BYTES) throw createTooLargeError();
    this.lines.push(line);
  }
}

export function createTooLargeError(): Failure {
  return new Failure(`it is over the limit of ${describeBytes(LARGEST_DOCUMENT_BYTES)} for a file that is read whole`);
}
