/** The home folder and the environment variables. `ui/` reads them from the process, and passes them down. */
export type Environment = {
  readonly home: string;
  readonly variables: Readonly<Record<string, string | undefined>>;
};

/** Replaces a leading `~` with the home folder. */
export function expandHome(path: string, home: string): string {
  return path.replace(/^~(?=$|[\\/])/, () => home);
}
