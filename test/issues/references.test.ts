import fc from 'fast-check';
import { expect, test } from 'vitest';
import { citationsOf } from '../../src/issues/references.js';

const URL = 'https://github.com/a/b/issues';
const numbers = (keys: string[]) => keys.map((key) => key.replace('a/b#', '')).join(' ');

test.each([
  ['Fixes #12', '12', '12'],
  ['**Which issue(s) this PR fixes**:\r\n<!--\r\nUsage: Fixes #1\r\n-->\r\n#12', '12', '12'],
  [`Closes: ${URL}/12#issuecomment-5, #13 and A/B#14`, '12 13 14', '12 13 14'],
  [`fix for [the flake](${URL}/12)`, '12', '12'],
  ['Part of #12. Fixes #13, unlike #14', '12 13 14', '13'],
  ["This doesn't fully fix #12", '12', ''],
  ['The prefix #12', '12', ''],
  ['Fixes c/d#12', 'c/d#12', 'c/d#12'],
  ['<li>Fix it (<a href="https://redirect.github.com/c/d/issues/12">#12</a>) &#8203;</li>', 'c/d#12', ''],
  ['> Fixes #1\n`#2`\n```\nFixes #3\n```', '', ''],
])('%j cites %j and fixes %j', (body, cites, fixes) => {
  const found = citationsOf({ title: 'Wait for the queue', body }, 'a/b');
  expect([numbers(found.cites), numbers(found.fixes)]).toEqual([cites, fixes]);
});

test('whatever a PR says, it fixes only what it cites, and cites few enough to store', () => {
  const piece = fc.oneof(
    fc.constantFrom('Fixes ', ', ', '\n', '`', '[', '](', ')', '\0'),
    fc.nat(999).map((n) => `#${n} `),
  );
  const body = fc.array(piece, { maxLength: 300, size: 'max' }).map((pieces) => pieces.join(''));
  const property = fc.property(body, (body) => {
    const { cites, fixes } = citationsOf({ title: '', body }, 'a/b');
    return (
      cites.length <= 50 && fixes.every((key) => cites.includes(key)) && cites.every((key) => /^a\/b#\d+$/.test(key))
    );
  });
  fc.assert(property, { seed: 1 });
});
