import fc from 'fast-check';
import { expect, test } from 'vitest';
import { storable } from '../../src/extract/clean-text.js';
import { relativeLocation } from '../../src/extract/location.js';
import { cleanMessage } from '../../src/extract/message.js';

test('stored text is bounded, well formed and free of NUL', () => {
  const text = fc.string({ unit: fc.constantFrom('a', '\0', '😀', '\ud800', '\n', 'Expected\n'), size: 'large' });
  fc.assert(
    fc.property(text, fc.nat({ max: 200 }), (input, limit) =>
      [storable(input, limit), cleanMessage(input, limit)].every(
        (kept) => kept.length <= limit && kept.isWellFormed() && !kept.includes('\0'),
      ),
    ),
    { seed: 1 },
  );
});

test('dumps are shortened in their middles, and the sentence around them stays', () => {
  const dump = (word) => Array.from({ length: 300 }, (_, index) => `    ${word}: ${index}`);
  const sentence = ['The function passed to Eventually failed at a.go:1 with:', 'Expected'];
  const kept = cleanMessage(
    ['Timed out.', ...dump('yaml'), ...sentence, ...dump('got'), 'to equal', ...dump('want')].join('\n'),
    1000,
  ).split('\n');
  expect(kept.filter((line) => !line.startsWith(' '))).toEqual([
    'Timed out.',
    '[…]',
    ...sentence,
    '[…]',
    'to equal',
    '[…]',
  ]);
  expect(kept.at(-1)).toBe('    want: 299');
});

test.each([
  ['/home/prow/go/src/sigs.k8s.io/kueue/test/a.go:1', 'test/a.go:1'],
  ['/home/prow/go/src/kubernetes-sigs/kueue/test/a.go:1', 'test/a.go:1'],
  ['/go/src/github.com/org/repo/test/a.go:1', 'test/a.go:1'],
  ['/workspace/src/k8s.io/kubernetes/_output/go/src/k8s.io/kubernetes/test/a.go:1', 'test/a.go:1'],
  ['/home/runner/work/repo/repo/test/a.go:1', 'test/a.go:1'],
  ['github.com/org/repo/v2/test/a.go:1', 'test/a.go:1'],
  ['/root/go/pkg/mod/github.com/org/lib@v1.2.0/a.go:1', 'github.com/org/lib@v1.2.0/a.go:1'],
  ['github.com/org/lib/v2@v2.1.0/a.go:1', 'github.com/org/lib/v2@v2.1.0/a.go:1'],
  ['/usr/local/go/src/runtime/panic.go:1', '/usr/local/go/src/runtime/panic.go:1'],
  ['/srv/unknown/test/a.go:1', '/srv/unknown/test/a.go:1'],
])('%s is at %s', (printed, location) => {
  expect(relativeLocation(printed)).toBe(location);
});
