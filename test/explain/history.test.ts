import { expect, test } from 'vitest';
import { chooseRuns } from '../../src/explain/history/choose.js';
import { ownersOf } from '../../src/explain/history/owners.js';
import { isRenamed } from '../../src/explain/history/renames.js';

const run = (runId: number, author?: string, isExplained = false) => ({
  runId,
  startedAt: runId,
  pulls: author ? [{ number: runId, sha: '', author }] : [],
  isExplained,
});

test('a flake gets five runs: merged code first, then the newest, and two of one author', () => {
  const runs = [run(1), run(2, 'b', true), run(3, 'c'), run(4, 'd'), run(5, 'a'), run(6, 'a'), run(7, 'a')];
  expect(chooseRuns(runs)).toEqual([1, 7, 6, 4]);
});

const ALIASES = 'aliases:\n  Test-Approvers: ["@Ann", bo]\n  inline: {cy, 007}\n  empty:\n';

test.each([
  [
    'the nearest approvers, through an alias',
    { 'test/OWNERS': 'approvers: [test-approvers]', OWNERS: 'approvers: [root]' },
    ['ann', 'bo'],
  ],
  ['an alias that is an inline map', { OWNERS: 'approvers: [inline, empty]' }, ['cy', '007']],
  [
    'all filters that match',
    { OWNERS: 'filters:\n  ".*": {approvers: [a]}\n  "_test\\\\.go$": {approvers: [b]}\n  "^docs/": {approvers: [c]}' },
    ['a', 'b'],
  ],
  [
    'a list at the top, which switches filters off',
    { OWNERS: 'reviewers: [r]\nfilters:\n  ".*": {approvers: [a]}' },
    ['r'],
  ],
  [
    'a level with only former approvers, or broken',
    { 'test/e2e/OWNERS': 'emeritus_approvers: [old]', 'test/OWNERS': '[', OWNERS: 'approvers: [root]' },
    ['root'],
  ],
  [
    'the last line of CODEOWNERS that matches',
    { '.github/CODEOWNERS': '* @all\r\n/test/ @org/qa x@example.org # why\r\ntest/* @shallow\r\n' },
    ['org/qa'],
  ],
  ['a last line with no owners', { CODEOWNERS: '* @all\n*_test.go' }, undefined],
  ['what is no login', { OWNERS: 'approvers: ["a](b) @everyone"]' }, undefined],
])('owners: %s', async (_, files, names) => {
  const read = async (path: string) => ({ OWNERS_ALIASES: ALIASES, ...files })[path] ?? null;
  expect((await ownersOf('test/e2e/pod_test.go', read))?.names.toSorted()).toEqual(names?.toSorted());
});

const NOW = {
  name: 'Pods should be admitted once the labels are added',
  message: 'Timed out after 45.001s.\npod web-x7k2p is gated',
  location: 'test/util.go:60',
  declaredAt: 'test/pod_test.go:10',
};

test.each([
  [
    'another name, at the same place',
    { name: 'Admits', message: 'Timed out after 45.000s.\npod web-b4b4b is gated' },
    true,
  ],
  [
    'a similar name, some lines away',
    { name: 'Pods should be admitted after the labels are added', declaredAt: 'test/pod_test.go:14' },
    true,
  ],
  ['another spec that uses the same helper', { name: 'Jobs finish', declaredAt: 'test/pod_test.go:90' }, false],
  ['another message', { name: 'Admits', message: 'Timed out after 45.001s.\nthe queue is missing' }, false],
])('renamed: %s', (_, before, expected) => {
  expect(isRenamed(NOW, { ...NOW, ...before })).toBe(expected);
});
