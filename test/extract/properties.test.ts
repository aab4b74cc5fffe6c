import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { extract, extractText } from '../../src/extract/index.js';
import { MAX_MESSAGE } from '../../src/extract/limits.js';
import { inChunks, inputs, logs, names, sample } from './samples.js';

// For a longer search: FUZZ_RUNS=100000 FUZZ_SEED=$RANDOM npx vitest run test/extract/properties --testTimeout=0
const settings = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 150) };

const anyInput = fc.constantFrom(...inputs);
const anyLog = fc.constantFrom(...logs.filter((path) => !/-(?:ts|crlf)\//.test(path)));
const sizes = fc.array(fc.integer({ min: 1, max: 3000 }), { minLength: 1, maxLength: 8 }).map((list) => [...list, 200]);
const withoutColour = (text) => text.replace(new RegExp(`${'\x1b'}\\[[0-9;]*m`, 'g'), '');

test('chunk boundaries, gzip and a BOM never change a result', async () => {
  await fc.assert(
    fc.asyncProperty(anyInput, sizes, fc.boolean(), fc.boolean(), async (path, chunkSizes, isGzipped, hasBom) => {
      const text = (hasBom ? '\ufeff' : '') + sample(path);
      expect(await extract(inChunks(isGzipped ? gzipSync(text) : text, chunkSizes))).toEqual(extractText(sample(path)));
    }),
    settings,
  );
});

test.each(['g2-ordered-crlf/build-log.txt', 'g2-flake-attempts/junit.xml', 'g2-panics-after-suite/report.json'])(
  '%s reads the same one byte at a time',
  async (path) => {
    expect(await extract(inChunks(sample(path), [1]))).toEqual(extractText(sample(path)));
  },
);

test('colour never changes a result', () => {
  const codes = fc.constantFrom('\x1b[0m', '\x1b[1m', '\x1b[38;5;9m', '\ufffd[1m', '\x1b[K', '^[[1m', '#x1B[0m');
  fc.assert(
    fc.property(anyLog, fc.array(fc.tuple(fc.nat(), codes), { maxLength: 200 }), (path, insertions) => {
      const characters = [...withoutColour(sample(path))];
      for (const [at, code] of insertions) characters[at % characters.length] += code;
      expect(extractText(characters.join(''))).toEqual(extractText(sample(path)));
    }),
    settings,
  );
});

test('line ends never change a result', () => {
  fc.assert(
    fc.property(
      fc.oneof(anyLog, fc.constantFrom(...inputs.filter((path) => !logs.includes(path)))),
      fc.constantFrom('\r\n', '\r\r\n', '\r'),
      (path, end) => {
        expect(extractText(sample(path).replaceAll('\n', end))).toEqual(extractText(sample(path)));
      },
    ),
    settings,
  );
});

test('line prefixes never change a result', () => {
  const prefixes = fc.constantFrom(
    '2026-05-22T10:12:24.0176119Z ',
    '2026-05-22 10:12:24,017 ',
    '[2026-05-22T10:12:24.017Z] ',
    '2026-05-22T10:12:24.017611923+02:00 stdout F ',
    'e2e (1.35)\tRun tests\t2026-05-22T10:12:24.0176119Z ',
    'May 22 10:12:24 ',
    '10:12:24 ',
    '[10:12:24] ',
    '[+0271s] ',
    '10:12:24: ',
    'I0522 10:12:24.017] ',
    '#12 3.456 ',
    '> ',
  );
  fc.assert(
    fc.property(anyLog, prefixes, (path, prefix) => {
      expect(extractText(sample(path).replace(/^(?=.|\n)/gm, prefix))).toEqual(extractText(sample(path)));
    }),
    settings,
  );
});

test.each(logs.filter((path) => !path.includes('-oneline')))(
  'a blank line after every line changes nothing in %s',
  (path) => {
    const { failures, counts } = extractText(sample(path));
    expect(extractText(sample(path).replace(/\r?\n/g, '$&$&'))).toMatchObject({ failures, counts });
  },
);

test('a file cut off at either end shows no pass that the whole does not', () => {
  fc.assert(
    fc.property(anyInput, fc.nat(), fc.boolean(), (path, cut, keepsStart) => {
      const text = sample(path);
      const whole = extractText(text);
      const at = cut % text.length;
      const part = extractText(keepsStart ? text.slice(0, at) : text.slice(at));
      // A test that flaked did pass, and the cut may have taken its failure.
      const flaked = whole.failures.filter(({ status }) => status === 'flaked');
      const failed = whole.failures.filter(({ status }) => status === 'failed');
      const passes = names([...part.passed, ...part.failures.filter(({ status }) => status === 'flaked')]);
      expect(names([...failed, ...whole.cutOff]).filter((name) => passes.includes(name))).toEqual([]);
      if (keepsStart) expect(names([...whole.passed, ...flaked])).toEqual(expect.arrayContaining(names(part.passed)));
    }),
    settings,
  );
});

test('no damage to a file throws, or lets unbounded or unstorable text through', () => {
  const allLines = [...new Set(inputs.flatMap((path) => sample(path).split('\n')))];
  const scraps = fc.oneof(
    fc.constantFrom(...allLines).map((line) => `\n${line}\n`),
    fc.string({ unit: 'binary' }),
    fc.constantFrom('\0', '\ud800', '&#0;', '&#xD800;', '<![CDATA[', '<!--', '"', '\\', '{', '[', '</testcase>', '\n'),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat({ max: 300 }), scraps), { maxLength: 30 });
  fc.assert(
    fc.property(anyInput, edits, fc.boolean(), (path, changes, isCollapsed) => {
      const damaged = changes.reduce(
        (text, [at, length, scrap]) =>
          text.slice(0, at % (text.length + 1)) + scrap + text.slice((at % (text.length + 1)) + length),
        sample(path),
      );
      const result = extractText(isCollapsed ? damaged.replace(/\s+/g, ' ') : damaged);
      JSON.stringify(result, (_, value) => {
        const isBadText =
          typeof value === 'string' && (!value.isWellFormed() || value.includes('\0') || value.length > MAX_MESSAGE);
        if (isBadText || (typeof value === 'number' && !Number.isFinite(value))) expect.fail(`unstorable: ${value}`);
        return value;
      });
      expect(result.counts.failed + result.counts.flaked).toBe(result.failures.length);
    }),
    { ...settings, numRuns: 3 * settings.numRuns },
  );
});

test('no bytes throw', async () => {
  const openings = fc.constantFrom('', '\x1f\x8b\x08', '<?xml ', '[{"SuitePath":', '{"Action":');
  await fc.assert(
    fc.asyncProperty(openings, fc.uint8Array({ maxLength: 500 }), async (opening, bytes) => {
      expect((await extract(Buffer.concat([Buffer.from(opening, 'latin1'), bytes]))).passed).toEqual([]);
    }),
    settings,
  );
});

test("skimming a spec's routine lines never changes a result", async () => {
  const routine = fc.constantFrom(
    '  {"level":"error","msg":"lost the lease"}',
    '  2026-05-22T10:12:24Z\tINFO\tCreated namespace e2e-abc',
    '  E0522 10:12:24.017000 1 lease.go:9] failed to renew: connection reset',
    '  example.com/ferry.(*Pier).Dock',
    '  \t/src/ferry/dock.go:23',
  );
  const runs = fc.array(fc.tuple(fc.nat(), fc.array(routine, { minLength: 2, maxLength: 40 })), { maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(anyLog, runs, async (path, insertions) => {
      const all = sample(path).split('\n');
      for (const [at, run] of insertions) all.splice(at % all.length, 0, ...run);
      // A piece that holds no whole line is never skimmed.
      expect(await extract(inChunks(all.join('\n'), [23]))).toEqual(extractText(all.join('\n')));
    }),
    settings,
  );
});
