import { expect, test } from 'vitest';
import { Traffic } from '../../src/node/traffic.js';

/** Which comes first after so many simultaneous requests: background work, or the next turn of the event loop. */
async function firstAfter(requests: number) {
  const traffic = new Traffic();
  await Promise.all(Array.from({ length: requests }, () => traffic.serve(async () => {})));
  const work = traffic.giveWay().then(() => 'work');
  const first = await Promise.race([work, new Promise((resolve) => setImmediate(resolve, 'requests'))]);
  await work;
  return first;
}

test('a few requests hold up no work', async () => {
  expect(await firstAfter(3)).toBe('work');
});

test('a burst goes first, and the work follows', async () => {
  expect(await firstAfter(30)).toBe('requests');
});
