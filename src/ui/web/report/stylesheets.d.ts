/** A stylesheet as text. Vitest knows the suffix, and `scripts/build.ts` gives esbuild a loader for it. */
declare module "*.css?inline" {
  const text: string;
  export default text;
}
