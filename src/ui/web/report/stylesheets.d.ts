/**
 * An import ending in `?inline` gives a stylesheet as a string. Vitest supports that suffix itself, and
 * `scripts/build.ts` adds a loader for it to esbuild.
 */
declare module "*.css?inline" {
  const text: string;
  export default text;
}
