import { expect, test } from 'vitest';
import { printMarkdown } from '../../src/advice/markdown.js';
import { buildReport } from '../../src/advice/report.js';
import { reportDocument } from '../../src/advice/report-document.js';
import { completenessOfBranch } from '../../src/judge/completeness.js';
import { recorded } from '../judge/record.js';
import { judged, START, stoppedFor, story } from '../judge/story.js';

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

const GONE = 'P F P F P F P F P P F P*20 +3d';
const WAITING = { state: 'waiting', at: START, heldAt: null, title: 'Not known yet', detail: 'Runs were not read.' };

test.each([
  ['it is gone', judged(GONE), /it has stopped failing/],
  ['its jobs are no longer watched', judged(GONE, stoppedFor(2, GONE)), /^(?!.*Fixed)/s],
  ['its fix waits for unread runs', { ...judged('P F P F P'), fix: { ...WAITING, pull: null } }, /Runs were not read/],
])('what the week says of a flake when %s', (_, flake, expected) => {
  const { executions, now } = story(GONE);
  const report = buildReport({
    ...{ repo: 'a/b', branch: null, mainBranch: 'main', since: START, until: now, jobs: [], gaps: [], heads: [] },
    ...{ totals: { now: NO_RUNS, before: NO_RUNS }, causes: [], failures: [{ flakeId: 'id', run: executions[1].run }] },
    flakes: new Map([['id', { ...flake, id: 'id', title: 'Dock', company: {} }]]),
  });
  expect(printMarkdown(reportDocument(report), { config: {} })).toMatch(expected);
});
