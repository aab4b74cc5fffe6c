import { describe, expect, test } from 'vitest';
import { MAX_NAMED_RESULTS } from '../../src/extract/limits.js';
import { whyNotFiled } from '../../src/issues/eligibility.js';
import { carryForward } from '../../src/judge/judge.js';
import { observe } from '../../src/judge/observe.js';
import { doubtPresumedPasses } from '../../src/judge/skips.js';
import { DAY } from '../../src/model/time.js';
import { judged, story, watchesOf } from './story.js';

const ofType = (type: string, text: string) => ({
  executions: story(text).executions.map((each) => ({ ...each, run: { ...each.run, type } })),
});

describe('a gap stops a filing only if the flake may have ended in it', () => {
  const BROKEN = 'P F:side P*3 F*12 +1d';
  const isFiled = (text: string, job: string, gap: object, unreadRuns = 0) => {
    const { watches, now } = story(text);
    const changes = {
      watches: watches.map((watch) => (watch.job === job ? { ...watch, until: now - DAY, ...gap } : watch)),
      unread: Array(unreadRuns).fill({ job, branch: 'main', startedAt: now - DAY, unsampled: false }),
    };
    const judgement = judged(text, changes);
    expect(judgement.unwatchedSince).not.toBeNull();
    return whyNotFiled(judgement, { min_failures: 2, infrastructure: true }, now) === null;
  };
  const UNLISTED = { listedUntil: 0 };

  test.each([
    ['a side job is no longer listed', BROKEN, 'side', UNLISTED, 0, true],
    ['a side job has runs that cannot be read', BROKEN, 'side', {}, 9, true],
    ['the broken job is no longer listed', BROKEN, 'e2e', UNLISTED, 0, false],
    ['its last run cannot be read', BROKEN, 'e2e', {}, 1, true],
    ['two of its runs cannot be read, which may have passed', BROKEN, 'e2e', {}, 2, false],
    ['one job of a flake is no longer listed', 'F1 P1 F2:side P2:side +1d', 'side', UNLISTED, 0, true],
    ['its only job is', 'F1 P1 F2 P2 +1d', 'e2e', UNLISTED, 0, false],
  ])('%s', (_, text, job, gap, unreadRuns, want) => {
    expect(isFiled(text, job, gap, unreadRuns)).toBe(want);
  });
});

describe('green runs that were not sampled', () => {
  /** Each `G` is one. */
  function sampled(text: string) {
    const { executions } = story(text);
    const green = executions.filter(({ outcome }) => outcome === 'presumed');
    const unread = green.map(({ run }) => ({ ...run, unsampled: true }));
    return judged(text, { executions: executions.filter((each) => !green.includes(each)), unread }).verdict;
  }

  test.each([
    ['interrupt a streak', 'P9 F1 G5 F2 G6 F3 G7 F4', 'suspect'],
    ['unless the job is known to pass without the test', 'F1 A5 G5 F2 A6 G6 F3 A7 F4', 'broken'],
    ['lower the rate that would explain a streak', 'P F P G*60 P F*4', 'broken'],
    ['end no breakage', 'P F*4 G G', 'broken'],
    ['prove no retest', 'F1 G1', 'suspect'],
  ])('%s', (_, text, verdict) => {
    expect(sampled(text)).toBe(verdict);
  });
});

test.each([
  ['as many tests as the failure pass it', 'G F G F G', 0, 0, 'flaky'],
  ['and can show it gone', 'G F G F G G*60', 0, 0, 'resolved'],
  ['a test fewer may lack it', 'G F G F G', -1, 0, 'suspect'],
  ['one more skipped may skip it', 'G F G F G', 0, 1, 'suspect'],
])('past the limit on names, green runs with %s', (_, text, more, skipped, verdict) => {
  const executed = MAX_NAMED_RESULTS + 10;
  const executions = story(text).executions.map((each) => ({
    ...each,
    size: each.outcome === 'failed' ? { executed, skipped: 0 } : { executed: executed + more, skipped },
  }));
  expect(judged(text, { executions }).verdict).toBe(verdict);
});

test.each([
  ['as many tests passes it', 0, 'passed'],
  ['fewer proves no absence', -1, undefined],
])('past the limit on a run’s results, a green run with %s', (_, more, outcome) => {
  const [failure, { run }] = story('F G').executions;
  const size = { executed: 3 * MAX_NAMED_RESULTS, skipped: 0 };
  const seen = { run, succeeded: true, isPartial: true, mayLackPasses: true, executed: [], skipped: [], failed: [] };
  const parts = { followed: [1], suiteNodes: [], failedJobs: new Set() };
  const green = observe({ ...seen, size: { ...size, executed: size.executed + more } }, parts);
  expect(doubtPresumedPasses([{ ...failure, size }, green])[1]?.outcome).toBe(outcome);
});

describe('30 days without a run', () => {
  test.each([
    ['postsubmit', 'P F*4 +31d', 'broken'],
    ['postsubmit', 'P F/old*4 P*20 +31d', 'broken'],
    ['presubmit', 'P9 F1 F2 F3 F4 +31d', 'broken'],
    ['postsubmit', 'P F*4 P +31d', 'resolved'],
  ])('leave a broken %s broken until it passes: %s', (type, text, verdict) => {
    expect(judged(text, ofType(type, text)).verdict).toBe(verdict);
  });

  test('unless the branch is busy without its job', () => {
    const text = 'P F*4 +31d';
    const { resolution } = judged(text, { ...ofType('postsubmit', text), busyBranches: ['main'] });
    expect(resolution).toMatchObject({ kind: 'quiet', lacksPass: true });
  });

  test.each([
    ['P F*4 +31d', true],
    ['P F P F +31d', true],
    ['P F P F P:unit +31d', undefined],
    ['P F P F P:unit/old +31d', true],
    ['F1 +31d', undefined],
    ['P F P F A +31d', undefined],
  ])('resolve %s, and say whether a pass is lacking', (text, lacksPass) => {
    const { resolution, isSettled } = judged(text);
    expect([resolution, isSettled]).toEqual([{ kind: 'quiet', days: 31, lacksPass }, !lacksPass || undefined]);
  });

  test.each([false, true])('still wait for a pass once the failures are pruned: %s', (hasPassed) => {
    const text = 'P F*4 +31d';
    const at = story(text).now + 60 * DAY;
    const watches = watchesOf(story(text).executions, at);
    const { resolution } = carryForward(judged(text), { watches, isSkipped: false, hasPassed }, at);
    expect(resolution).toEqual({ kind: 'quiet', days: 91, lacksPass: !hasPassed || undefined });
  });
});

describe('a job that only events bring in', () => {
  const daily = (days: number, word: string) => `+1d ${word} `.repeat(days);

  test.each([
    ['is retired by its successor’s passes', `P F*4 ${daily(12, 'P:next')}`, 'retired'],
    ['goes quiet beside them', `P F P F P ${daily(31, 'P:next')}`, 'quiet'],
    ['but not within a long weekend', `P F*4 ${daily(4, 'P:next*9')}`, undefined],
    ['nor by the first events after an outage', 'P F P F P +40d P:next*20', undefined],
    ['nor by jobs of another type, whose events come another way', `P F*4 ${daily(40, 'P1:unit')}`, undefined],
  ])('%s', (_, text, kind) => {
    const told = { configured: false, since: null, until: null, listedUntil: null };
    const watches = story(text).watches.flatMap((watch) => (watch.job === 'e2e' ? { ...watch, ...told } : []));
    const { resolution, unwatchedSince } = judged(text, { watches });
    expect(resolution?.kind).toBe(kind);
    if (kind) expect(unwatchedSince).toBeNull();
  });
});
