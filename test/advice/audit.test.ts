import { expect, test } from 'vitest';
import { concludeAudit, statusOf } from '../../src/advice/audit.js';
import { DAY, HOUR, MINUTE } from '../../src/model/time.js';
import { judged, story } from '../judge/story.js';

const FLAKE = 'P F P F P F P F P P F';
const QUIET = `${FLAKE} P*4 +2d`;
const STALE = { gaps: [{ kind: 'stale', job: 'e2e', since: null }] };

test.each([
  ['it has passed too seldom', `${FLAKE} P +2d`, {}, 'failing'],
  ['and missing runs do not change that', `${FLAKE} P +2d`, STALE, 'failing'],
  ['it would most likely have failed again', QUIET, {}, 'quiet'],
  ['but runs are missing', QUIET, STALE, 'unknown'],
  ['but a red run was not read', `${FLAKE} P*4 U +2d`, {}, 'unknown'],
  ['but the sync keeps its own issue open', QUIET, { isOurs: true }, 'failing'],
  ['until the flake is resolved', `${FLAKE} P*20 +2d`, { isOurs: true }, 'quiet'],
  ['but the sync is about to file its test', QUIET, { wants: 'issue', isCovered: false }, 'failing'],
  ['its test has not run for two weeks', `${FLAKE} P +15d`, {}, 'unseen'],
  ['as far as we have looked', `${FLAKE} P +15d`, STALE, 'unknown'],
  ['its test is skipped', QUIET, { skippedDaysAgo: 1 }, 'skipped'],
])('%s', (_, text, { gaps = [], isOurs = false, wants = null, isCovered = true, skippedDaysAgo }, want) => {
  const { now } = story(text);
  const flake = { ...judged(text), coverage: { wants } };
  const issue = { openedFor: isOurs ? 'flake' : null };
  const found = { issue, flakes: [flake], covered: isCovered ? [flake] : [], testIds: [1] };
  const skippedSince = skippedDaysAgo ? now - skippedDaysAgo * DAY : null;
  expect(statusOf(found, { passes: 0, lastRanAt: null, skippedSince, gaps }, now).status).toBe(want);
});

test.each([
  ['every job has been read', [], 'unseen'],
  ['a job that may run it has not', STALE.gaps, 'unknown'],
])('an issue whose test no run knows, when %s', (_, gaps, want) => {
  const found = { issue: { openedFor: null }, flakes: [], covered: [], testIds: [] };
  expect(statusOf(found, { passes: 0, lastRanAt: null, skippedSince: null, gaps }, 0).status).toBe(want);
});

test.each([
  ['the issues were read an hour ago', 'quiet', HOUR, null, 'yes'],
  ['one of them cannot be told', 'unknown', HOUR, null, 'unknown'],
  ['they were last read a day ago', 'quiet', DAY, null, 'unknown'],
  ['a sync has just failed', 'quiet', MINUTE, '502', 'yes'],
  ['syncs have been failing for an hour', 'failing', HOUR, '502', 'unknown'],
])('the whole audit, when %s', (_, status, age, error, want) => {
  const { now } = story(QUIET);
  const { answer, unknown } = concludeAudit([{ number: 1, status, why: 'Why.' }], { syncedAt: now - age, error }, now);
  expect([answer, unknown.length]).toEqual([want, want === 'yes' ? 0 : 1]);
});
