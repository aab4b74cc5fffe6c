import { expect, test } from 'vitest';
import { commentMarker, flakeMarker, readCommentMarker, readFlakeMarker } from '../../src/issues/marker.js';

test('markers keep their spelling, since they stand in old issues', () => {
  expect(flakeMarker('7c1e9a42')).toBe('<!-- flakehound:flake=7c1e9a42 -->');
  expect(commentMarker('adopt:7c1e9a42')).toBe('<!-- flakehound:comment=adopt:7c1e9a42 -->');
});

test.each([
  { name: 'at the top', body: `${flakeMarker('ab12')}\ntext`, want: 'ab12' },
  { name: 'after an edit in the browser', body: `A note.\r\n${flakeMarker('ab12')}\r\ntext`, want: 'ab12' },
  { name: 'quoted by a bot', body: `> ${flakeMarker('ab12')}`, want: null },
  { name: 'in an indented log', body: `\`\`\`\n ${flakeMarker('ab12')}\n\`\`\``, want: null },
])('a flake marker $name reads as $want', ({ body, want }) => {
  expect(readFlakeMarker(body)).toBe(want);
});

test('a comment marker counts only at the very start', () => {
  expect(readCommentMarker(`${commentMarker('pull:7')}\r\ntext`)).toBe('pull:7');
  expect(readCommentMarker(`text\n${commentMarker('pull:7')}`)).toBeNull();
});
