export type NonEmpty<Item> = [Item, ...Item[]];

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, NonEmpty<Item>> {
  const groups = new Map<Key, NonEmpty<Item>>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Cuts a list before each item that starts a new run. */
export function splitBefore<Item>(items: readonly Item[], starts: (item: Item) => boolean): [Item, ...Item[]][] {
  const runs: [Item, ...Item[]][] = [];
  for (const item of items) {
    const last = runs.at(-1);
    if (last && !starts(item)) last.push(item);
    else runs.push([item]);
  }
  return runs;
}

/** Is told how much of a task that may be slow is done, from 0 to 1. */
export type OnProgress = (task: string, share: number) => void;

/** Gives the items so many at a time. `progress` names the task, and who is told of it after each batch. */
export function* inBatches<Item>(
  items: readonly Item[],
  size: number,
  progress?: readonly [task: string, onProgress: OnProgress | undefined],
): Generator<Item[]> {
  for (let at = 0; at < items.length; at += size) {
    yield items.slice(at, at + size);
    progress?.[1]?.(progress[0], Math.min(1, (at + size) / items.length));
  }
}
