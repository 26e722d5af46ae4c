/** What nem is told of the machine that it runs on. */
export type Environment = {
  readonly home: string;
  readonly variables: Readonly<Record<string, string | undefined>>;
};

export function expandHome(path: string, home: string): string {
  return path.replace(/^~(?=$|[\\/])/, () => home);
}
