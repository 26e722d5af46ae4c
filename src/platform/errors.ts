/** A failure whose message is meant for the user: what is wrong, where, and what to do. Exits 1. */
export class Failure extends Error {}

/** A command line that cannot be carried out as typed. Exits 2. */
export class UsageError extends Failure {}

/** The `code` of a system or SQLite error, such as `ENOENT`. Empty if it has none. */
export function getErrorCode(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

const EXPLANATIONS: Readonly<Record<string, string>> = {
  EACCES: "permission denied",
  EPERM: "permission denied",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file would be larger than the system allows",
  ENOENT: "no such file or folder",
  ENOTDIR: "a part of the path is not a folder",
  EEXIST: "a file stands in its place",
  EISDIR: "it is a folder",
  ELOOP: "its symbolic links form a loop",
};

/** An error's cause in plain words. */
export function explainError(error: unknown): string {
  return EXPLANATIONS[getErrorCode(error)] ?? (error instanceof Error ? error.message : String(error));
}

/** Describes a JSON syntax error by its name and line. It quotes no text, since a settings file may hold secrets. */
export function describeJsonError(json: string, offset: number, errorName: string): string {
  const line = json.slice(0, offset).split("\n").length;
  return `it is not valid JSON (${errorName} on line ${line})`;
}
