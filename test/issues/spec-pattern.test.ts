import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { goRunPattern, howToSkip, shellQuote, skipPattern, templateFor } from '../../src/issues/spec-pattern.js';

/** As Ginkgo does it, with a port of Go's regexp engine. */
const skips = (pattern: string, suite: string, text: string) =>
  RE2JS.compile(pattern).matcher(`${suite} ${text}`).find();

const SUITE = 'E2E Suite: kindest/node:v1.35.0';
const pattern = skipPattern([{ suite: SUITE, name: 'Service [sig-net] rejects (external) IPs' }]);

test.each([
  { want: true, why: 'the spec itself', text: 'Service [sig-net] rejects (external) IPs' },
  { want: true, why: 'the spec under Ginkgo 1', text: '[Top Level] Service [sig-net] rejects (external) IPs' },
  { want: true, why: 'the spec with other spacing', text: 'Service  [sig-net] rejects\n(external) IPs ' },
  { want: false, why: 'a sibling under the same Describe', text: 'Service [sig-net] allows listed IPs' },
  { want: false, why: 'a name that goes on', text: 'Service [sig-net] rejects (external) IPs twice' },
  {
    want: false,
    why: 'the same text in an outer container',
    text: 'Headless Service [sig-net] rejects (external) IPs',
  },
  { want: false, why: 'what the name would match unescaped', text: 'Service s rejects external IPs' },
])('skips $why: $want', ({ text, want }) => {
  expect(skips(pattern, SUITE, text)).toBe(want);
  expect(skips(pattern, 'E2E Suite: kindest/node:v1.36.1', text)).toBe(want);
});

test('a suite that names its run is matched in the next', () => {
  const skip = skipPattern([{ suite: 'E2E with prefix e2e-36842a6d', name: 'Pod starts' }]);
  expect(skips(skip, 'E2E with prefix e2e-b8fa0c11', 'Pod starts')).toBe(true);
});

test('with no suite known, a name still has to start at a word and end the text', () => {
  const loose = skipPattern([{ suite: null, name: 'Pod starts' }]);
  expect(['Pod starts', 'MyPod starts', 'Pod starts late'].map((text) => skips(loose, SUITE, text))).toEqual([
    true,
    false,
    false,
  ]);
});

test('with no suite known, the pattern spares the known specs that end in the name, under any suite', () => {
  const text = fc
    .array(fc.constantFrom('Dock', 'Floating', 'Boating', 'ing', '[a-z]', '^é', '@x'), { minLength: 1, maxLength: 3 })
    .map((words) => words.join(' '));
  fc.assert(
    fc.property(text, fc.array(text, { minLength: 1, maxLength: 4 }), (name, starts) => {
      const lookalikes = starts.map((start) => `${start} ${name}`);
      const skip = skipPattern([{ suite: null, name, lookalikes }]);
      for (const suite of [SUITE, 'Harbour Testing']) {
        expect(skips(skip, suite, name)).toBe(!starts.some((start) => suite.endsWith(start)));
        for (const other of lookalikes) expect(skips(skip, suite, other)).toBe(false);
      }
    }),
    { seed: 1 },
  );
});

test('an empty list skips nothing, also beside another --skip', () => {
  expect(skips(`${skipPattern([])}|Slow`, SUITE, 'Pod starts')).toBe(false);
});

test('a name that was stored masked or shortened matches the original', () => {
  const skip = skipPattern([{ suite: SUITE, name: 'Auth takes [masked] and a lo[…]ame' }]);
  expect(skips(skip, SUITE, 'Auth takes some-token and a long\nname')).toBe(true);
});

const stored = (text: string) => text.replace(/\s+/g, ' ').trim();
const piece = fc.constantFrom(...'ab .*+?()[]{}|^$\\/\n\t@<`\'"é😀\u200b', 'AB-1', '\\Q', '(?i)', 'flakehound:');
const name = fc.array(piece, { minLength: 1, maxLength: 5 }).map((pieces) => stored(pieces.join('')) || 'a');

test('the pattern matches the listed specs and no others', () => {
  fc.assert(
    fc.property(name, fc.array(name, { maxLength: 4 }), fc.array(name), (suite, listed, others) => {
      const skip = skipPattern(listed.map((each) => ({ name: each, suite: `Suite ${suite}` })));
      const relatives = listed.flatMap((each) => [
        `a ${each}`,
        `${each} a`,
        `${each}\n`,
        each.slice(0, -1).toWellFormed(),
      ]);
      for (const text of [...listed, ...others, ...relatives]) {
        expect(skips(skip, `Suite ${suite}`, text)).toBe(listed.includes(stored(text)));
      }
      expect(skip).not.toMatch(/[\n\t@<`]/);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('go test gets one anchored pattern a level', () => {
  expect(goRunPattern('TestFit/cpu_(2.5)#01')).toBe('^TestFit$/^cpu_\\(2\\.5\\)#01$');
});

test('a shell reads a quoted text back as it was', () => {
  const texts = fc.sample(fc.string({ unit: fc.constantFrom(...'a \'"\\$`!*;\n(#') }), { seed: 1, numRuns: 100 });
  const printed = execFileSync('sh', ['-c', `printf '%s\\0' ${texts.map(shellQuote).join(' ')}`], { encoding: 'utf8' });
  expect(printed.split('\0').slice(0, -1)).toEqual(texts);
});

test.each(['{args}', '"{args}"', "'{args}'"])('arguments reach Ginkgo unchanged through make, as %s', (placeholder) => {
  const skip = skipPattern([{ suite: SUITE, name: `Pod's $(shell false) "price" is $5 # a\\b; 100% {folder}` }]);
  const template = `make -s -f - ARGS=${placeholder} DIR={folder}`;
  const command = howToSkip(skip, template);
  const makefile = "e2e:\n\t@printf '%s\\n' $(ARGS) $(DIR)\n";
  // A pipe, since make cannot open the socket that Node gives it for its input.
  const printed = execFileSync('sh', ['-c', `printf %s "$1" | ${command}`, 'sh', makefile]).toString();
  expect(printed).toBe(`--skip=${skip}\n./...\n`);
});

test.each([
  ['test/e2e/dock_test.go:4', 'e2e'],
  ['test/e2e/tas/dock_test.go:4', 'tas'],
  ['test/e2e-old/dock_test.go:4', 'rest'],
  [null, 'rest'],
])('the command for %s is that of the deepest folder that holds it', (file, want) => {
  expect(templateFor({ './test/e2e/tas/...': 'tas', 'test/e2e/': 'e2e', '.': 'rest' }, file)).toBe(want);
});
