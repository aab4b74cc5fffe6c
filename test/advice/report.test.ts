import { expect, test } from 'vitest';
import { buildReport } from '../../src/advice/report.js';
import { completenessOfBranch } from '../../src/judge/completeness.js';
import { recorded } from '../judge/record.js';
import { judged } from '../judge/story.js';

const NO_RUNS = { runs: 0, failedRuns: 0, mergedRuns: 0, failedMergedRuns: 0 };
const brokenOn = (branch: string) => ({ flakes: new Map([['id', judged(`P/${branch} F/${branch}*4`)]]) });
const head = (said: object) => ({ heads: [{ branch: 'main', commit: 'a', ...said }] });

test.each([
  ['every job is green', 'F P P:unit', {}, 'yes'],
  ['one is red', 'P F:unit', {}, 'no'],
  ['something is broken', 'P', brokenOn('main'), 'no'],
  ['it is broken on another branch', 'P', brokenOn('old'), 'yes'],
  ['the newest run is unread', 'P U', {}, 'unknown'],
  ['it is, and another job is red', 'P U F:unit', {}, 'no'],
  ['the branch has moved on', 'P@a', head({ head: 'b', gained: 16 }), 'unknown'],
  ['it has, from a red commit', 'F@a', head({ head: 'b', gained: 16 }), 'no'],
  ['GitHub did not answer', 'P@a', head({ error: 'HTTP 502' }), 'unknown'],
  ['only PRs were tested', 'P1', {}, 'unknown'],
])('whether a branch is healthy when %s', (_, text, more, answer) => {
  const { merged, record } = recorded(text);
  const report = buildReport({
    ...{ repo: 'a/b', branch: 'main', mainBranch: 'main', since: record.now, until: record.now },
    ...{ totals: { now: NO_RUNS, before: NO_RUNS }, failures: [], causes: [], flakes: new Map(), heads: [] },
    ...completenessOfBranch('main', merged, record),
    ...more,
  });
  expect(report).toMatchObject({ answer, healthy: answer === 'yes' });
  if (answer === 'unknown') expect(report.unknown).toHaveLength(1);
});
