import fc from 'fast-check';
import { expect, test } from 'vitest';
import { abridgeRepeats } from '../../src/group/abridge.js';
import { fingerprintOf } from '../../src/group/run.js';
import type { RunFailure } from '../../src/model/run.js';

const DUMP = `\n    {\n${'        Field: "value",\n'.repeat(60)}    }`;
const REFUSED = `Unexpected error:\n    <*url.Error | 0xc000123>: \n    Get "https://127.0.0.1:6443/api": dial tcp 127.0.0.1:6443: connect: connection refused${DUMP}\noccurred`;
const MESSAGES = [
  REFUSED,
  `Timed out after 45.000s.\nExpected\n    <v1.Pod>: ${DUMP}\nto be nil`,
  'the quota controller rejected the borrowed flavor',
  '',
];
const scope = { job: 'pull-widget-e2e', pulls: [], rules: [] };

const failuresWith = (messages: string[]) =>
  messages.map(
    (message, n): RunFailure => ({
      name: `Spec number ${n}`,
      suite: 'Suite',
      status: 'failed',
      location: null,
      message,
      details: null,
    }),
  );

test('the repeats of a dead cluster keep one line', () => {
  const lengths = abridgeRepeats(failuresWith(Array(50).fill(REFUSED)), scope).map(({ message }) => message.length);
  expect(lengths.slice(0, 5)).toEqual(Array(5).fill(REFUSED.length));
  expect(Math.max(...lengths.slice(5))).toBeLessThan(200);
});

test('a message stays whole where a rule needs it', () => {
  const failures = failuresWith(Array(50).fill(REFUSED.replace(DUMP, `${DUMP}needle${DUMP}`)));
  expect(abridgeRepeats(failures, { ...scope, rules: [{ action: 'ignore', message: /needle/ }] })).toEqual(failures);
});

test('no fingerprint ever changes', () => {
  const property = fc.property(fc.array(fc.constantFrom(...MESSAGES), { maxLength: 40, size: 'max' }), (messages) => {
    const failures = failuresWith(messages);
    expect(abridgeRepeats(failures, scope).map((each) => fingerprintOf(each, scope))).toEqual(
      failures.map((each) => fingerprintOf(each, scope)),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
