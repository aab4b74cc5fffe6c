import fc from 'fast-check';
import { expect, test } from 'vitest';
import { likenessOf, phrasesOf } from '../../src/advice/lookalikes.js';

const wrapped = (error: string, address = '0xc000123') =>
  `Unexpected error:\n    <*errors.errorString | ${address}>: \n    ${error}\n    {\n        s: "${error}",\n    }\noccurred`;

const NAME = 'Dock berths a ferry';
const STUCK = 'pod e2e-x7k2p/pilot-9fzq4 is stuck: the berth is not ready to use';
const BARE = 'Timed out after 45.001s.\nExpected\n    <bool>: false\nto be true';

test.each([
  ['its lines joined', wrapped(STUCK).replace(/\s+/g, ' '), wrapped(STUCK), 'strong'],
  ['other generated names', 'pod e2e-bbbbb/pilot-xxzzq is stuck: the berth is not ready to use', STUCK, 'strong'],
  ['a time and a level before it', `2026-12-01T08:00:00Z fatal error: ${STUCK}`, wrapped(STUCK), 'strong'],
  ["a logger's prefix before a short error", 'E1201 08:00:00.1 1 dock.go:3] no fuel', wrapped('no fuel'), 'strong'],
  ['logfmt around it', 'time=2026-12-01 level=error msg="no fuel"', 'no fuel', 'strong'],
  ['another address', wrapped('no fuel', '0xc111'), wrapped('no fuel'), 'strong'],
  ['its test, with markers and labels', `[FAIL] Dock [It] berths a ferry`, STUCK, 'strong'],
  ['its test and a few steps', `${NAME} STEP: hoisting every sail aboard quickly ${STUCK}`, STUCK, 'strong'],
  ['only the wrapper', 'Unexpected error: <*errors.errorString | 0xc111>: no fuel', wrapped(STUCK), null],
  ['one other word', 'node not deleted after scale up', 'node not ready after scale up', 'weak'],
  ['a "not" less', 'the berth is ready to use', 'the berth is not ready to use', 'weak'],
  ['another status', 'fetching charts: status 500', 'fetching charts: status 403', 'weak'],
  ['a common ending', 'cannot hoist the mainsail: context deadline exceeded', 'context deadline exceeded', 'weak'],
  ['its test with another error', `${NAME}: the anchor chain snapped in heavy weather`, STUCK, 'weak'],
  ['stock wording alone', BARE.replace('45.001', '45.000'), BARE, 'weak'],
  ['other stock wording', 'Expected <bool>: true to be false', BARE, null],
])('a paste with %s', (_, text, message, likeness) => {
  expect(likenessOf(text, { name: NAME, message })).toBe(likeness);
});

test('an error matches itself however it is wrapped, prefixed and joined, and no error of other words', () => {
  const word = (letter: string) => fc.stringMatching(/^[a-z]{3,8}$/).map((rest) => `${letter}${rest}`);
  const error = (letter: string) => fc.array(word(letter), { minLength: 1, maxLength: 9 }).map((all) => all.join(' '));
  const prefix = fc.constantFrom('', '2026-12-01T08:00:00Z fatal error: ', '[FAILED] Timed out after 3.2s.\n');
  fc.assert(
    fc.property(error('q'), error('z'), prefix, fc.constantFrom('\n', '\r\n', ' '), (own, other, before, lineEnd) => {
      const paste = `${before}${wrapped(own, '0xc999')}`.replaceAll('\n', lineEnd);
      expect(likenessOf(paste, { name: NAME, message: wrapped(own) })).toBe('strong');
      expect(likenessOf(paste, { name: NAME, message: wrapped(other) })).toBeNull();
      expect(phrasesOf(paste).some((phrase) => own.includes(phrase.join(' ')))).toBe(true);
    }),
    { seed: 17 },
  );
});
