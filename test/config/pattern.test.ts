import { expect, test } from 'vitest';
import { compilePattern } from '../../src/config/pattern.js';
import { testConfig } from '../support/context.js';

const SUBJECTS = ['Pod groups should start', 'a/b: timeout', 'é \u2028x\ny', 'port 8080 [It] é', 'no pod', 'a pod', ''];

test.each([
  '^Pod groups ',
  'a/b',
  String.raw`^(\w+\s?)+: timeout$`,
  String.raw`\d{4} \[It\] \u00e9$`,
  String.raw`x\ny`,
  '(?<kind>Pod|port) ',
  '(?<!no )pod',
  String.raw`\bpod\b|[^a-z]{5,}`,
])('%s matches as JavaScript does, and keeps the spelling that fingerprints hold', (text) => {
  const [pattern, native] = [compilePattern(text), new RegExp(text)];
  expect(pattern.source).toBe(native.source);
  expect(SUBJECTS.filter(pattern.test)).toEqual(SUBJECTS.filter((subject) => native.test(subject)));
});

test.each([String.raw`^(\w+\s?)+: timeout$`, '(a|aa)+$', '(.*a){12}b'])(
  '%s ends on text that backtracking never finishes',
  (message) => {
    const [rule] = testConfig({ rules: [{ message, ignore: true }] }).repos[0].rules;
    expect(rule.message?.test(`${'a'.repeat(5000)}!`)).toBe(false);
  },
);

test.each(['^(?!Pod)', String.raw`(a)\1`])('%s is refused, with its place and the reason', (name) => {
  expect(() => testConfig({ rules: [{ name, ignore: true }] })).toThrow(/rules\[0\]\.name: .*no lookahead/);
});
