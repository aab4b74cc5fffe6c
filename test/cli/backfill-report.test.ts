import { afterEach, expect, test, vi } from 'vitest';
import { describeLeft, progressBar } from '../../src/cli/backfill-report.js';

afterEach(() => vi.useRealTimers());

/** What is written while 100 runs are ingested, one every tenth of a second. */
function drawn(isTTY: boolean) {
  vi.useFakeTimers();
  const written: string[] = [];
  const bar = progressBar({ isTTY, write: (text: string) => written.push(text) } as unknown as NodeJS.WriteStream);
  for (let done = 1; done <= 100; done++) {
    vi.advanceTimersByTime(100);
    bar.show({ stage: 'ingesting', done, total: 100 });
  }
  bar.clear();
  return written;
}

test('a terminal gets a bar that is redrawn in place and then erased', () => {
  const written = drawn(true);
  expect(written[49]).toBe(`\rIngesting runs ${'█'.repeat(12)}${'░'.repeat(12)} 50/100, about 5 s left\x1b[K`);
  expect(written.at(-1)).toBe('\r\x1b[K');
});

test('a log gets a plain line now and then', () => {
  expect(drawn(false)).toEqual([
    'Ingesting runs: 50/100, about 5 s left\n',
    'Ingesting runs: 100/100, about 0 s left\n',
  ]);
});

test('of many runs that are left, those that failed are listed first, with inert reasons', () => {
  const waiting = { job: 'e2e', build: '1', state: 'pending' as const, reason: 'not finished', failed: false };
  const lines = describeLeft([...Array(30).fill(waiting), { ...waiting, reason: 'bad \x1b[2J', failed: true }]);
  expect([lines[0], lines.at(-1)]).toEqual(['e2e 1 is pending: bad \ufffd[2J', '… and 11 more']);
});
