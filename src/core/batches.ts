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
