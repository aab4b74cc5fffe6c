import { expect, test } from 'vitest';
import { extractText } from '../../src/extract/index.js';
import { lines } from './samples.js';

const trace = [
  "(from function `assert' in file test/helpers.bash, line 3,",
  ' in test file test/a.bats, line 9)',
  "  `assert up' failed",
  'down',
];
const result = {
  failures: [{ name: 'mounts', location: 'test/a.bats:9', message: "`assert up' failed\ndown" }],
  passed: [{ name: 'installs' }],
};

test('TAP, with times and skips', () => {
  const tap = [
    '1..3',
    'ok 1 installs in 12ms',
    'not ok 2 mounts in 1500ms',
    ...trace.map((line) => `# ${line}`),
    'ok 3 b # skip no GPU',
  ];
  expect(extractText(lines(...tap))).toMatchObject({ ...result, skipped: [{ name: 'b' }] });
});

test("ticks and crosses, among kind's", () => {
  const kind = [' ✓ Ensuring node image', ' ✗ Starting control-plane'];
  const pretty = ['a.bats', ' ✓ installs', ' ✗ mounts', ...trace.map((line) => `   ${line}`), '', '2 tests, 1 failure'];
  expect(extractText(lines(...kind, ...pretty))).toMatchObject(result);
});

test('without a plan, only a trace makes a line a verdict', () => {
  expect(extractText(lines('not ok 1 yet', 'ok 2 go')).counts).toMatchObject({ failed: 0, passed: 0 });
  expect(extractText(lines('not ok 2 mounts', ...trace.map((line) => `# ${line}`))).failures).toMatchObject(
    result.failures,
  );
});
