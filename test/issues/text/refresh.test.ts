import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readFlakeMarker } from '../../../src/issues/marker.js';
import { refreshBody, renderIssue } from '../../../src/issues/text/index.js';
import { options, rate, report, sample } from './reports.js';

const bodyAfter = (failures: number) => {
  const samples = Array.from({ length: failures }, (_, index) => sample(index, { message: `error ${failures - 1}` }));
  return renderIssue(report(samples.reverse(), { rate: rate(failures, 400) }), options()).body;
};
const [first, second, third] = [2, 3, 4].map(bodyAfter);

test('an untouched issue becomes the new text', () => {
  expect(refreshBody(first, first, second)).toBe(second);
});

test('with nothing new, the issue is returned as it stands', () => {
  const current = `${first.replaceAll('\n', '\r\n')}\r\n\r\nA note.\r\n`;
  expect(refreshBody(current, first, first)).toBe(current);
});

test.each([
  { name: 'a note at the end', edit: (body) => `${body}\n\nI am on it.` },
  { name: 'a note above the marker', edit: (body) => `See below.\n\n${body}` },
  { name: 'a line right under the figures', edit: (body) => body.replace('of CI.', 'of CI.\nMostly on Mondays.') },
  { name: 'an edited line', edit: (body) => body.replace('Verify the pod runs', 'the last one') },
  { name: 'a note in a row', edit: (body) => body.replace('| 2026-05-22 11:00 |', '| 2026-05-22 11:00 (odd) |') },
  { name: 'an own fence', edit: (body) => body.replace('**Anything', '```\nmy log\n\n```\n\n**Anything') },
  { name: 'a deleted excerpt', edit: (body) => body.replace(/```text\n.*\n```/, '(removed)') },
  { name: 'a deleted table', edit: (body) => body.replace(/(?:\|.*\n)+\n/, '') },
])('$name outlives two refreshes, which still bring the new figures', ({ edit }) => {
  expect(edit(first)).not.toBe(first);
  const once = refreshBody(edit(first).replaceAll('\n', '\r\n'), first, second);
  expect(refreshBody(once, second, third)).toBe(edit(third));
});

test('a line that both changed stays the person’s', () => {
  const merged = refreshBody(first.replace(/^Failed .*/m, 'Rare.'), first, second);
  expect(merged).toBe(second.replace(/^Failed .*/m, 'Rare.'));
});

test('a body that a person rewrote gets only its marker back', () => {
  const merged = refreshBody('My own words.', first, second);
  expect(merged).toBe('<!-- flakehound:flake=7c1e9a42 -->\nMy own words.');
  expect(readFlakeMarker(merged)).toBe('7c1e9a42');
});

test('with no record of what we wrote, only the figures and runs are replaced', () => {
  const merged = refreshBody(`${first}\n\nI am on it.`, null, second);
  const figures = (body: string) => body.match(/^(?:Failed|\|) .*/gm);
  expect(figures(merged)).toEqual(figures(second));
  expect(merged).toMatch(/error 1.*I am on it\.$/s);
});

test('a refresh that would exceed GitHub’s limit is left out', () => {
  const full = `${first}\n\n`.padEnd(65_536, 'x');
  expect(refreshBody(full, first, second)).toBe(full);
});

test('lines that people add anywhere are all kept, once', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(), { maxLength: 6 }), (places) => {
      const lines = first.split('\n');
      for (const [note, place] of places.entries()) lines.splice(place % (lines.length + 1), 0, `note ${note}.`);
      const merged = refreshBody(lines.join('\n'), first, second);
      expect((merged.match(/note \d\./g) ?? []).sort()).toEqual(places.map((_, note) => `note ${note}.`));
      expect(merged).toContain('**3 of 400**');
    }),
    { seed: 1 },
  );
});
