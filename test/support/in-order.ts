/** Maps one item at a time, since commands in one process would block each other on the store's lock. */
export async function mapInOrder(items, work) {
  const results = [];
  for (const item of items) results.push(await work(item));
  return results;
}
