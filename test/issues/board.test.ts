import fc from 'fast-check';
import { expect, test } from 'vitest';
import { boardPart, withBoardPart } from '../../src/issues/board.js';
import { BOARD_END_MARKER, BOARD_MARKER } from '../../src/issues/marker.js';

const [old, fresh] = [boardPart('- old'), boardPart('- $& fresh')];

test('whatever people write around our part stays as it is', () => {
  const theirs = fc.array(fc.constantFrom('a note', '', '- [ ] a task\r', '```', `> ${BOARD_MARKER}`, '### New'));
  fc.assert(
    fc.property(theirs, theirs, (above, below) => {
      const around = (part: string) => [...above, part, ...below].join('\n');
      expect(withBoardPart(around(old), fresh)).toBe(around(fresh));
    }),
    { seed: 1 },
  );
});

test('a body that was only saved again, with CRLF, needs no edit', () => {
  const saved = `Hello\n${old}\nBye`.replaceAll('\n', '\r\n');
  expect(withBoardPart(saved, old)).toBe(saved);
});

test('deleted markers are put back', () => {
  const bare = old.replace(`${BOARD_MARKER}\n`, '').replace(`\n${BOARD_END_MARKER}`, '');
  expect(withBoardPart(`Hello\n${bare}\nBye`, fresh)).toBe(`Hello\n${fresh}\nBye`);
});

test('where our part cannot be told from theirs, nothing is deleted', () => {
  expect(withBoardPart('All mine', fresh)).toBe(`${fresh}\n\nAll mine`);
  expect(withBoardPart(`${BOARD_MARKER}\nAll mine`, fresh)).toBe(`${fresh}\nAll mine`);
});
