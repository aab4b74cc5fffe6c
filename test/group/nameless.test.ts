import { expect, test } from 'vitest';
import { soleFlakeOf } from '../../src/group/nameless.js';
import { findCoveringIssue } from '../../src/issues/adoption/index.js';

const BARE = 'Expected\n    <bool>: false\nto be true';
const TOLD = `the ferry never reached its berth\n${BARE}`;
const known = (flakeId, location, message) => ({
  flakeId,
  name: `Dock ${flakeId}s a ferry`,
  suite: null,
  location,
  message,
});
const KNOWN = [
  known('berth', 'test/dock_test.go:43', TOLD),
  known('moor', 'test/dock_test.go:90', BARE),
  known('tow', 'test/util/wait.go:7', BARE),
  known('load', 'test/table_test.go:5', BARE),
  known('unload', 'test/table_test.go:5', BARE),
];

test.each([
  ['its line and message', 'test/dock_test.go:43', TOLD, 'berth'],
  ['a shortened path', '…/dock_test.go:90', BARE, 'moor'],
  ['a description whose line has moved', '/ci/shop/test/dock_test.go:300', TOLD, 'berth'],
  ['a bare assertion elsewhere in the file', 'test/dock_test.go:300', BARE, null],
  ['another message at its line', 'test/dock_test.go:43', 'the crane dropped a container', null],
  ['a bare assertion in a shared helper', 'test/util/wait.go:7', BARE, null],
  ['a line that two flakes share', 'test/table_test.go:5', BARE, null],
  ['a namesake of the file', 'other/dock_test.go:43', TOLD, null],
])('a paste with no name and %s', (_, location, message, flake) => {
  expect(soleFlakeOf({ location, message }, KNOWN)).toBe(flake);
});

test.each([
  ['fenced', (paste) => `\`\`\`\n${paste}\n\`\`\``],
  ['bare, on one line', (paste) => paste.replace(/\s+/g, ' ')],
  ['double-spaced', (paste) => paste.replaceAll('\n', '\n\n')],
])('an issue with such a paste, %s, is adopted', (_, form) => {
  const paste = `{${TOLD} failed [FAILED] ${TOLD}\nIn [It] at: /home/prow/go/src/example.com/shop/test/dock_test.go:61 @ 05/22/26 10:00:00.1\n}`;
  const issues = [{ number: 7, title: 'Flaky e2e', body: `Seen today.\n\n${form(paste)}`, state: 'open' }];
  const adopted = KNOWN.map((failure) => findCoveringIssue({ failures: [failure], runs: [] }, issues));
  expect(adopted).toEqual([7, null, null, null, null]);
});
