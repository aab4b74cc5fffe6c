import { expect, test, vi } from 'vitest';
import { LocalQueue } from '../../src/node/local-queue.js';
import { ingestWork, settleWork } from '../../src/tasks/work.js';

/** Work stays under way until `release`. */
function heldQueue() {
  const started = [];
  let release = () => {};
  const gate = new Promise<void>((resolve) => {
    release = resolve;
  });
  const queue = new LocalQueue((work) => {
    started.push(work);
    return gate;
  });
  return { queue, started, release };
}

const manyRuns = Array.from({ length: 50 }, (_, id) => ingestWork(id));

test('a message sent while its twin runs is done once more, afterwards', async () => {
  const { queue, started, release } = heldQueue();
  await queue.send([settleWork('a/b')]);
  await vi.waitFor(() => expect(started).toHaveLength(1));
  await queue.send([settleWork('a/b'), settleWork('A/B'), settleWork('a/b')]);
  await new Promise(setImmediate);
  expect(started).toHaveLength(1);
  release();
  await queue.idle();
  expect(started).toHaveLength(2);
});

test('a backlog of one kind is bounded, and leaves room for the others', async () => {
  const { queue, started, release } = heldQueue();
  await queue.send([...manyRuns, settleWork('a/b')]);
  await vi.waitFor(() => expect(started).toContainEqual(settleWork('a/b')));
  expect(started.length).toBeLessThan(10);
  release();
  await queue.idle();
  expect(started).toHaveLength(51);
});

test('a delayed message arrives later', async () => {
  const { queue, started, release } = heldQueue();
  release();
  await queue.send([ingestWork(1)], 50);
  await queue.idle();
  expect(started).toEqual([]);
  await vi.waitFor(() => expect(started).toEqual([ingestWork(1)]));
});

test('closing finishes what runs and starts nothing more', async () => {
  const { queue, started, release } = heldQueue();
  await queue.send(manyRuns);
  await new Promise(setImmediate);
  const underWay = started.length;
  const closed = queue.close();
  release();
  await closed;
  expect(underWay).toBeGreaterThan(0);
  expect(started).toHaveLength(underWay);
});
