import { expect, test } from 'vitest';
import { chooseBaselines } from '../../src/explain/history/baselines.js';
import { chooseRuns } from '../../src/explain/history/choose.js';
import { ownersOf, particularOwners } from '../../src/explain/history/owners.js';
import { isRenamed } from '../../src/explain/history/renames.js';

const run = (startedAt: number, author?: string, base = 'old') => ({
  startedAt,
  branch: 'main',
  base,
  pulls: author ? [{ number: 1, sha: author, author }] : [],
});

test("a flake's five newest runs are explained, with its last two of merged code, and two of one author", () => {
  const runs = [run(0), run(1), run(2), run(3, 'c'), run(4, 'd'), run(5, 'a'), run(6, 'a'), run(7, 'a')];
  expect(chooseRuns(runs).map(({ startedAt }) => startedAt)).toEqual([2, 1, 7, 6, 4]);
});

const STORED = { version: 1, sought: [], writers: [], steps: [], pauses: {} };
const passed = (...given: Parameters<typeof run>) => ({ run: run(...given) });

test.each([
  [
    'a retest first, then what needs no download, the same PR, the same base, and merged code',
    [
      passed(99, 'bo'),
      passed(98),
      passed(50, 'bo', 'new'),
      passed(40, 'eve'),
      { ...passed(30), stored: STORED },
      passed(200, 'eve', 'new'),
    ],
    [200, 30, 40, 50, 98],
  ],
  ['none from one outside author alone', [passed(1, 'eve', 'new'), passed(2, 'eve')], []],
  [
    'another author, however many are nearer',
    [...[91, 92, 93, 94, 95].map((at) => passed(at, 'eve')), passed(1, 'bo')],
    [95, 94, 93, 92, 1],
  ],
  ['none of another branch', [{ run: { ...run(1), branch: 'release-1' } }], []],
])('baselines: %s', (_, passing, chosen) => {
  expect(chooseBaselines(run(100, 'eve', 'new'), passing).map((each) => each.run.startedAt)).toEqual(chosen);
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

test.each([
  [{ OWNERS: 'approvers: [ann]' }, []],
  [{ OWNERS: 'approvers: [ann]', 'test/OWNERS': 'approvers: [ann, bob]' }, ['bob']],
  [{ OWNERS: 'filters: { ".*": { approvers: [ann] }, "^test/": { approvers: [bob] } }' }, ['bob']],
  [{ CODEOWNERS: '* @ann' }, []],
  [{ CODEOWNERS: '* @ann\n*.go @bob' }, ['bob']],
])('an issue names no owner of the whole repository: %j', async (files, names) => {
  expect(particularOwners(await ownersOf('test/pod_test.go', async (path) => files[path] ?? null))).toEqual(names);
});
