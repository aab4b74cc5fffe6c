import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assignLeads } from '../../src/judge/together.js';

type Options = {
  withIssue?: string;
  author?: (run: number) => string;
  base?: (run: number) => string;
  crowded?: boolean;
};

/** One row a flake, one column a run: `F` failed, `.` passed, `-` did not run. Gives each flake's lead. */
function leads(rows: Record<string, string>, { withIssue = '', author, base, crowded = false }: Options = {}) {
  const runs = [...Object.values(rows)[0]].map((_, id) => ({
    id,
    branch: 'main',
    base: base?.(id) ?? `commit${id}`,
    pulls: author ? [{ number: id, sha: 'head', author: author(id) }] : [],
    isCrowded: crowded,
  }));
  const contenders = Object.entries(rows).map(([id, row]) => ({
    id,
    hasIssue: withIssue.includes(id),
    firstSeen: row.indexOf('F'),
    failedIn: runs.filter((run) => row[run.id] === 'F'),
    passedIn: (run: { id: number }) => row[run.id] === '.',
  }));
  const found = assignLeads(contenders, runs);
  return Object.keys(rows)
    .map((id) => found.get(id) ?? id)
    .join('');
}

test.each<[string, Record<string, string>, string, Options?]>([
  ['two shared occasions are enough', { a: 'F.F', b: 'F.F' }, 'aa'],
  ['one is not', { a: 'F..', b: 'F..' }, 'ab'],
  ['one apart parts them', { a: 'FFF', b: 'FF.' }, 'ab'],
  ['but not after three shared', { a: 'FFFF', b: 'FFF.' }, 'aa'],
  ['two apart do', { a: 'FFFFF', b: 'FFF..' }, 'ab'],
  ['not having run is not apart', { a: 'FFFFF', b: 'FF---' }, 'aa'],
  ['a chronic failure swallows nothing', { a: 'FFFFFFFF', b: '..F..F..' }, 'ab'],
  ['nothing is chained through a follower', { a: 'FF--', b: 'FFFF', c: '--FF' }, 'aac'],
  ['the first to fail leads', { a: '-FF', b: 'FFF' }, 'bb'],
  ['unless another has an issue', { a: '-FF', b: 'FFF' }, 'aa', { withIssue: 'a' }],
  ['a flake with an issue never follows', { a: 'FF', b: 'FF' }, 'ab', { withIssue: 'ab' }],
  ['one author’s PRs join nothing', { a: 'FFF', b: 'FFF' }, 'ab', { author: () => 'eve' }],
  ['two authors’ do', { a: 'FF', b: 'FF' }, 'aa', { author: (run) => `author${run}` }],
  ['periodics of one commit that fail both count each', { a: 'FFFFF', b: 'FFFFF' }, 'aa', { base: () => 'one' }],
  ['and so do those that fail only one', { a: 'F.F.', b: '.F.F' }, 'ab', { base: (run) => `commit${run >> 1}` }],
  ['the victims of outages share an issue', { a: 'FF.', b: 'F.F', c: '.FF' }, 'aaa', { crowded: true }],
  ['though such flakes would not otherwise', { a: 'FF.', b: 'F.F', c: '.FF' }, 'abc'],
])('%s', (_, rows, want, options) => {
  expect(leads(rows, options)).toBe(want);
});

test('a lead never follows, and the order of the flakes changes nothing', () => {
  const row = fc.stringMatching(/^[F.-]{5}F$/);
  fc.assert(
    fc.property(fc.record({ a: row, b: row, c: row, d: row }), (rows) => {
      const found = leads(rows);
      for (const lead of found) expect(found['abcd'.indexOf(lead)]).toBe(lead);
      expect([...leads(Object.fromEntries(Object.entries(rows).reverse()))].reverse().join('')).toBe(found);
    }),
    { seed: 1, numRuns: 300 },
  );
});
