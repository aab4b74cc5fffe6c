import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../../src/config/config.js';
import { describeRule, fingerprintOf } from '../../src/group/run.js';

const prow = { url: 'https://prow.example.test', bucket: 'gs://logs' };
const rulesOf = (rule) => parseConfig(stringify({ prow, repos: [{ repo: 'a/b', rules: [rule] }] })).repos[0].rules;
const fingerprintAt = (location, rule) =>
  fingerprintOf(
    { name: 'Pod groups run', suite: null, message: 'no quota left', location },
    {
      job: null,
      pulls: [],
      rules: rulesOf(rule),
    },
  );

test.each([
  ['pod_test.go:630', 'test/e2e/pod_test.go:630', true],
  ['pod_test.go:630', 'pod_test.go:630', true],
  ['pod_test.go:63', 'test/e2e/pod_test.go:630', false],
  ['pod_test.go:630', 'test/e2e/static_pod_test.go:630', false],
  ['pod_test.go', 'test/e2e/pod_test.go:630', true],
  ['^test/e2e/', 'test/e2e/pod_test.go:630', true],
  ['pod_test\\.go:(630|640)$', 'test/e2e/pod_test.go:640', true],
  ['pod_test.go:630', null, false],
])('a rule for %s and a failure at %s: %s', (location, at, applies) => {
  expect(fingerprintAt(at, { location, ignore: true }) === null).toBe(applies);
});

test('one line of a spec can be kept apart, or given to an issue', () => {
  const keys = (rule) => ['pod_test.go:630', 'pod_test.go:640'].map((at) => fingerprintAt(at, rule));
  const [apart, other] = keys({ location: 'pod_test.go:630', apart: true });
  expect(apart.test).not.toBe(other.test);
  expect(keys({ location: 'pod_test.go:630', issue: 7 }).map(({ issue }) => issue)).toEqual([7, null]);
});

test('a rule without a location is described as stored fingerprints have it', () => {
  expect(describeRule(rulesOf({ name: 'x', apart: true })[0])).toBe('["x",null,null,null,"apart"]');
});
