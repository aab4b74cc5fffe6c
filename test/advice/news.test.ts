import { expect, test } from 'vitest';
import { type NewsSubject, newsOf } from '../../src/advice/news.js';
import { DAY } from '../../src/model/time.js';

const run = (day: number, branch = 'main') => ({ branch, startedAt: day * DAY, finishedAt: day * DAY + 1 });
const breakage = (day: number, more = {}, branch = 'main') => ({
  ...{ since: day * DAY, firstBad: run(day, branch), lastGood: run(day - 1), jobs: ['e2e'] },
  ...{ isOngoing: true, endedAt: null, ...more },
});
const fix = (more = {}) => ({ commit: 'abcdef0123', pull: 7, at: 2 * DAY, heldAt: null, branches: ['main'], ...more });
const back = (wants: string | null) => ({
  issue: { number: 1, recurredAt: 12 * DAY },
  coverage: { failuresSince: [run(12)], wants, issue: null },
});

function newsAbout(facts: object, branch?: string) {
  const coverage = { failuresSince: [], wants: null, issue: null };
  const plain = { id: 'f', repo: 'a/b', verdict: 'broken', breakages: [], failures: [], issue: null, fix: null };
  return newsOf([{ ...plain, coverage, isFiling: true, ...facts } as NewsSubject], { since: 10 * DAY, branch });
}

test.each([
  ['a fix that waits for proof is no news', { fix: fix() }, []],
  ['a fix is news when it holds, however long ago it merged', { fix: fix({ heldAt: 11 * DAY }) }, ['Fixed']],
  ['a fix that held before the window is no news', { fix: fix({ heldAt: 9 * DAY }) }, []],
  ['jobs that broke together are one entry', { breakages: [breakage(12), breakage(11)] }, ['Broken on main']],
  [
    'a second breakage is another entry',
    { breakages: [breakage(11, { isOngoing: false, endedAt: 12 * DAY }), breakage(13)] },
    ['Broken on main', 'Broken on main'],
  ],
  [
    'each branch has its own',
    { breakages: [breakage(11), breakage(12, {}, 'r1')] },
    ['Broken on r1', 'Broken on main'],
  ],
  ['an old breakage is no news', { breakages: [breakage(3)] }, []],
  ['a return with a fix is told at once', { ...back('reopening'), fix: fix() }, ['Back']],
  ['a return with no fix waits for the reopening that dates it', back('reopening'), []],
  ['but not in draft mode', { ...back('reopening'), isFiling: false }, ['Back']],
])('%s', (_, facts, headlines) => {
  expect(newsAbout(facts).map(({ headline }) => headline)).toEqual(headlines);
});

test('a branch gets only what happened there', () => {
  const facts = { ...back(null), breakages: [breakage(11), breakage(12, {}, 'r1')], fix: fix({ heldAt: 11 * DAY }) };
  expect(newsAbout(facts, 'r1').map(({ headline }) => headline)).toEqual(['Broken on r1']);
});

test('a breakage keeps its key and its time as it goes on and ends', () => {
  const failures = [11, 12, 13, 14, 15].map((day) => ({ run: run(day), attribution: 'breakage' }));
  const [early] = newsAbout({ breakages: [breakage(11)], failures: failures.slice(0, 4) });
  const ended = breakage(11, { isOngoing: false, endedAt: 16 * DAY });
  expect(newsAbout({ verdict: 'resolved', breakages: [ended], failures })).toMatchObject([
    { key: early.key, at: run(14).finishedAt },
  ]);
  expect(early.at).toBe(run(14).finishedAt);
});

test('a breakage whose start has left the record is not told again', () => {
  const failures = [2, 6, 9, 16].map((day) => ({ run: run(day), attribution: 'breakage' }));
  expect(newsAbout({ breakages: [breakage(2, { lastGood: null })], failures })).toEqual([]);
  expect(newsAbout({ breakages: [breakage(2)], failures })).toHaveLength(1);
});
