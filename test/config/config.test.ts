import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findRepo, parseConfig } from '../../src/config/config.js';
import { readEnvironment } from '../../src/config/environment.js';
import { configText, REPO, testConfig } from '../support/context.js';

test('the defaults write nothing to GitHub', () => {
  expect(testConfig().repos[0].issues).toMatchObject({
    mode: 'draft',
    labels: ['kind/flake'],
    broken_labels: ['kind/failing-test'],
    min_failures: 2,
    max_open: 20,
    max_per_day: 5,
    pr_comments: false,
  });
});

test('the example configuration is valid, and a draft', () => {
  const config = parseConfig(readFileSync(new URL('../../flakehound.example.yaml', import.meta.url), 'utf8'));
  expect(config.repos.map((repo) => repo.issues.mode)).toEqual(['draft']);
});

test.each([
  ['a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['a document marker', (text) => `---\n${text}`],
  ['keys with nothing under them', (text) => `${text}    issues:\n    rules:\n`],
  ['an empty value', (text) => `${text}    issues:\n      mode:\n`],
  ['no-break spaces', (text) => text.replaceAll(' ', '\u00a0')],
  ['slashes after its URLs', (text) => text.replace('.test', '.test/').replace('-logs', '-logs/')],
])('a file with %s means the same', (_, change) => {
  expect(parseConfig(change(configText()))).toEqual(testConfig());
});

test.each([
  ['repos: is required', ''],
  ['repos[0].prow: is required', 'repos: [{ repo: a/b }]'],
  [
    'is required, here or at the top, for its "jobs"',
    'repos: [{ repo: a/b, jobs: [x], actions: { workflows: [a.yml] } }]',
  ],
  ["must be a workflow's file name", 'repos: [{ repo: a/b, actions: { workflows: [End to end] } }]'],
  ['upstream: must be another repo', 'repos: [{ repo: a/b, upstream: A/B, actions: { workflows: ["*"] } }]'],
  ['must be a number, owner/name#1', 'repos: [{ repo: a/b, rules: [{ name: x, issue: "javascript:alert(1)" }] }]'],
  ['repos[0].issues.mod: unknown key', configText({ issues: { mod: 'file' } })],
  ['repos[0].issues.mode: ', configText({ issues: { mode: 'live' } })],
  ['repos[0].issues.min_failures: ', configText({ issues: { min_failures: 0 } })],
  ['repos[0].repo: must look like owner/name', configText({ repo: 'widget' })],
  ['repos[0].rules[0].name: Invalid regular expression', configText({ rules: [{ name: '(', ignore: true }] })],
  ['repos[0].rules[0]: needs one of name', configText({ rules: [{ ignore: true }] })],
  ['repos[0].rules[0]: needs exactly one of', configText({ rules: [{ pr: 1, ignore: true, issue: 2 }] })],
  ['repos: lists a repo twice', configText({}, { repos: [{ repo: 'a/b' }, { repo: 'A/b' }] })],
  ['prow.bucket: must be gs://', configText({}, { prow: { url: 'https://p.test', bucket: 's3://logs' } })],
  ['is not valid YAML', 'prow: [\n'],
  ['Put quotes around a glob', 'repos:\n  - jobs: [*-e2e]\n'],
])('an invalid file is refused with "%s"', (message, text) => {
  expect(() => parseConfig(text)).toThrow(message);
});

const withRule = (line) => `${configText()}    rules:\n      - name: Dock\n        quarantine: true\n        ${line}\n`;

test.each([
  ['message: #1 timed out', 'message is empty'],
  ['message: node #1 timed out', 'message ends at its "#"'],
  ['job:', 'job is empty'],
  ['location: ~', 'location is empty'],
  ['issue: #12', 'issue is empty'],
])('a rule with "%s" is refused, since it would mean something else', (line, fault) => {
  const text = withRule(line);
  expect(() => parseConfig(text)).toThrow(`line ${text.split('\n').length - 1}: the rule's ${fault}.`);
});

test.each(['message: "#1 timed out" # see #12', 'message: a#1 timed out # see #12'])('a rule keeps "%s"', (line) => {
  expect(parseConfig(withRule(line)).repos[0].quarantineRules[0].message.source).toContain('#1 timed out');
});

test('repos are found whatever their case', () => {
  expect(findRepo(testConfig(), REPO.toUpperCase())?.repo).toBe(REPO);
});

test('an empty secret is no secret', () => {
  expect(readEnvironment({ FLAKEHOUND_TOKEN: ' ', GITHUB_TOKEN: 'abc\n', HOME: '/' })).toEqual({ GITHUB_TOKEN: 'abc' });
});

test.each([
  [12, 12],
  ['#12', 12],
  ['A/B#12', 12],
  ['https://github.com/a/b/issues/12#issuecomment-1', 12],
  ['c/d#12', 'https://github.com/c/d/issues/12'],
  ['https://issues.example.org/browse/BUG-1', 'https://issues.example.org/browse/BUG-1'],
])("a rule's issue %s means %s", (issue, want) => {
  const repo = { repo: 'a/b', actions: { workflows: ['.github/workflows/e2e.yml'] }, rules: [{ name: 'x', issue }] };
  const [{ rules, actions }] = parseConfig(JSON.stringify({ repos: [repo] })).repos;
  expect([rules[0].issue, actions.workflows]).toEqual([want, ['e2e.yml']]);
});
