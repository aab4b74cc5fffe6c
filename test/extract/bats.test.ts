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

test('TAP 13, whose report is a block of YAML', () => {
  const yaml = ['  ---', '  message: |', ...trace.map((line) => `    ${line}`), '  ...'];
  expect(extractText(lines('TAP version 13', '1..2', 'not ok 1 mounts', ...yaml, 'ok 2 installs'))).toMatchObject(
    result,
  );
});

test('a terminal, on which each line is drawn over its progress', () => {
  const drawn = (mark, name) => `\x1b[1G   ${name}\x1b[K\x1b[75G 1/2\x1b[2G\x1b[1G ${mark} ${name}\x1b[K`;
  const report = trace.map((line) => `\x1b[31;22m   ${line}`);
  const log = lines(drawn('✗', 'mounts'), ...report, drawn('✓', 'installs'), '', '2 tests, 1 failure');
  expect(extractText(log)).toMatchObject(result);
});

test('without a plan, only a trace makes a line a verdict', () => {
  expect(extractText(lines('not ok 1 yet', 'ok 2 go')).counts).toMatchObject({ failed: 0, passed: 0 });
  expect(extractText(lines('not ok 2 mounts', ...trace.map((line) => `# ${line}`))).failures).toMatchObject(
    result.failures,
  );
});

test('fewer verdicts than the plan announced leave results missing, unless the plan came last', () => {
  expect(extractText(lines('1..3', 'ok 1 installs')).lacksResults).toBe(true);
  expect(extractText(lines('ok 1 installs', '1..1')).lacksResults).toBe(false);
});
