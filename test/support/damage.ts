const ODD = [
  null,
  0,
  -1,
  1e308,
  0.5,
  "",
  "#hooks",
  "__proto__",
  "constructor",
  "\u0000\ud800",
  "9999-12-31T00:00:00Z",
  true,
  [],
  [null],
  {},
  { toString: 1 },
];

/** Swaps some values, at any depth, for ones of another kind. */
export function mutated(value, random) {
  if (random.next() < 0.04) return random.pick(ODD);
  if (Array.isArray(value))
    return value.flatMap((element) => Array(random.pick([1, 1, 1, 1, 1, 1, 0, 2])).fill(mutated(element, random)));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, mutated(field, random)]));
}

/** Cuts, repeats and overwrites bytes. */
export function damaged(content, random) {
  const bytes = Buffer.from(content);
  const from = random.below(bytes.length);
  const to = random.below(bytes.length);
  const spliced = Buffer.concat([bytes.subarray(0, from), bytes.subarray(to)]);
  for (let hits = random.below(4); hits > 0; hits--)
    spliced[random.below(spliced.length)] = random.pick([0, 10, 13, 34, 44, 92, 123, 255]);
  return spliced;
}
