import { expect, test } from 'vitest';
import { sampleHistory } from '../../src/demo/sample-history.js';
import { fingerprintsOf, lines } from './samples.js';

const onOneLine = (log: string) => log.replaceAll('\n', ' ');
const MAKE = 'make: *** [Makefile:9: e2e] Error 1';

test("each of the demo's logs gives the same fingerprints on one line", () => {
  const files = sampleHistory(Date.UTC(2026, 5, 1)).runs.flatMap(({ objects }) => objects);
  const logs = files.flatMap(([path, content]) => (path.endsWith('/build-log.txt') ? [content] : []));
  const failed = logs.filter((log) => fingerprintsOf(log).length > 0);
  expect(failed.length).toBeGreaterThan(60);
  for (const log of failed) expect(fingerprintsOf(onOneLine(log))).toEqual(fingerprintsOf(log));
});

test.each([
  ["a tool's error", ['+ helm install', 'Installing the chart', 'Error: the chart is invalid', MAKE]],
  ['an error that wraps another', ['+ kind build', 'ERROR: "docker" failed with error: exit status 1', MAKE]],
  ['a script that traces its clean-up', ['+ git fetch', 'fatal: the ref is gone', '+ cleanup', '+ EXIT_VALUE=1']],
  ['a compiler', ['# example.com/cart', 'cart/cart.go:9:2: undefined: total', 'FAIL\texample.com/cart [build failed]']],
  [
    'a panic',
    ['panic: boom', '', 'goroutine 7 [running]:', 'example.com/cart.watch()', '\t/src/cart/watch.go:9 +0x1d'],
  ],
])('so does the job error of %s', (_, log) => {
  expect(fingerprintsOf(lines(...log))).toHaveLength(1);
  expect(fingerprintsOf(onOneLine(lines(...log)))).toEqual(fingerprintsOf(lines(...log)));
});
