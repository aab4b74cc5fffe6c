import { groupBy } from '../model/group-by.js';

/** Items by key, in their order. Those whose key is null are left out. */
export function bucketsOf<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key | null): Map<Key, Item[]> {
  const buckets = groupBy(items, keyOf);
  buckets.delete(null);
  return buckets as Map<Key, Item[]>;
}
