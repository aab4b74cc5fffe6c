import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assignLeads } from '../../src/judge/together.js';

type Options = {
  withIssue?: string;
  author?: (run: number) => string;
  base?: (run: number) => string;
  crowded?: boolean;
  job?: (run: number) => string;
  /** Each flake that the issue of `a` lists. */
  listed?: string;
  /** The run at which `a` was resolved or closed. */
  endedAt?: number;
};

const RESULTS = { F: 'failed', r: 'failed', '.': 'passed', x: 'masked' } as const;

/** One row a flake, one column a run: `F` failed, `r` passed on a retry, `.` passed, `x` failed otherwise, `-` did not run. Gives each flake's lead. */
function leads(rows: Record<string, string>, options: Options = {}) {
  const { withIssue = '', author, base, crowded = false, job, listed = '', endedAt } = options;
  const runs = [...Object.values(rows)[0]].map((_, id) => ({
    id,
    job: job?.(id) ?? 'e2e',
    startedAt: id,
    branch: 'main',
    base: base?.(id) ?? `commit${id}`,
    pulls: author ? [{ number: id, sha: 'head', author: author(id) }] : [],
    isCrowded: crowded,
  }));
  const contenders = Object.entries(rows).map(([id, row]) => ({
    id,
    hasIssue: withIssue.includes(id),
    firstSeen: row.indexOf('F'),
    failedIn: runs.filter((run) => RESULTS[row[run.id]] === 'failed'),
    retriedIn: new Set(runs.flatMap(({ id }) => (row[id] === 'r' ? id : []))),
    resultIn: (run: { id: number }) => RESULTS[row[run.id]] ?? null,
    listedBy: listed.includes(id) ? 'a' : undefined,
    endedAt: id === 'a' ? endedAt : undefined,
  }));
  const found = assignLeads(contenders, runs);
  return Object.keys(rows)
    .map((id) => found.get(id) ?? id)
    .join('');
}

const LONG = 'F'.repeat(30);
const inTurn = (run: number) => `job${run % 2}`;

test.each<[string, Record<string, string>, string, Options?]>([
  ['two shared occasions are enough', { a: 'F.F', b: 'F.F' }, 'aa'],
  ['one is not', { a: 'F..', b: 'F..' }, 'ab'],
  ['one apart parts them', { a: '.FFF', b: '.FF.' }, 'ab'],
  ['but not after three shared', { a: '.FFFF', b: '.FFF.' }, 'aa'],
  ['two apart do', { a: '.FFFFF', b: '.FFF..' }, 'ab'],
  ['not having run is not apart', { a: '.FFFFF', b: '.FF---' }, 'aa'],
  ['a chronic failure swallows nothing', { a: 'FFFFFFFF', b: '..F..F..' }, 'ab'],
  ['nothing is chained through a follower', { a: '.FF---', b: '.FF.FF', c: '---.FF' }, 'aac'],
  ['the first to fail leads', { a: '.-FF', b: '.FFF' }, 'bb'],
  ['unless another has an issue', { a: '.-FF', b: '.FFF' }, 'aa', { withIssue: 'a' }],
  ['a flake with an issue never follows', { a: '.FF', b: '.FF' }, 'ab', { withIssue: 'ab' }],
  ['one author’s PRs join nothing', { a: '..FFF', b: '..FFF' }, 'ab', { author: () => 'eve' }],
  ['two authors’ do', { a: '..FF', b: '..FF' }, 'aa', { author: (run) => `author${run}` }],
  ['periodics of one commit that fail both count each', { a: '.FFFFF', b: '.FFFFF' }, 'aa', { base: () => 'one' }],
  ['and so do those that fail only one', { a: 'F.F.', b: '.F.F' }, 'ab', { base: (run) => `commit${run >> 1}` }],
  ['the victims of outages share an issue', { a: '.F.F..', b: '.F...F', c: '...F.F' }, 'aaa', { crowded: true }],
  ['though such flakes would not otherwise', { a: '.F.F..', b: '.F...F', c: '...F.F' }, 'abc'],
  ['two that were failing when the record began share nothing', { a: LONG, b: LONG }, 'ab'],
  ['unless both passed on a retry', { a: 'rr', b: 'rr' }, 'aa'],
  ['or an issue lists them', { a: LONG, b: LONG }, 'aa', { listed: 'b' }],
  ['which does not outweigh the record', { a: `.FF${LONG}`, b: `...${LONG}` }, 'ab', { listed: 'b' }],
  ['breakages that began apart stay apart', { a: `.F${LONG}`, b: `..${LONG}` }, 'ab'],
  ['also in a crowd', { a: `.F${LONG}`, b: `..${LONG}` }, 'ab', { crowded: true }],
  ['and if one commit mends both', { a: `.F${LONG}.`, b: `..${LONG}.` }, 'ab'],
  ['and if another error hid the later one', { a: `.FF${LONG}`, b: `.xx${LONG}` }, 'ab'],
  ['an error that hides both is no change', { a: 'FFxxFF', b: 'FFxxFF' }, 'ab'],
  ['a run without either hides no change', { a: '.--FF', b: '.--FF' }, 'aa'],
  ['a stray result does not part a breakage', { a: `.F...${LONG}FF`, b: `.....${LONG}.F` }, 'aa'],
  [
    'chronic failures make no victim of a flake',
    { a: LONG, b: LONG.replace(/FFFFF/g, '..F..') },
    'ab',
    { crowded: true },
  ],
  ['a job that passes both is no change in one that fails both', { a: 'F.F.F.', b: 'F.F.F.' }, 'ab', { job: inTurn }],
  ['one commit may break two jobs', { a: '.-F-F-', b: '-.-F-F' }, 'aa', { job: inTurn, base: (run) => `c${run >> 1}` }],
  [
    'a late run of old code is no change',
    { a: '.FFFFF.FFFF', b: '..FFFF.FFFF' },
    'ab',
    { base: (run) => `c${run % 6}` },
  ],
  ['nor are one author’s passes', { a: 'FF.FF', b: 'FF.FF' }, 'ab', { author: (run) => `author${run}` }],
  ['a follower outlives a lead that no longer runs', { a: '.FFFF----', b: '.FFFFFFFF' }, 'ab'],
  ['but not at once', { a: '.FFFF--', b: '.FFFFFF' }, 'aa'],
  ['unless the lead has ended', { a: '.FFFF--', b: '.FFFFFF' }, 'ab', { endedAt: 4 }],
  ['and does not fail again', { a: '.FFFF--F', b: '.FFFFFFF' }, 'aa', { endedAt: 4 }],
  ['those that outlive a lead stay together', { a: 'FF----', b: 'FFFFFF', c: 'FFFFFF' }, 'abb', { listed: 'bc' }],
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

test('ongoing breakages share an issue just if they began at one commit, however long they overlap', () => {
  // One that began at 0 was failing before the record.
  const onsets = fc.array(fc.integer({ min: 0, max: 6 }), { minLength: 2, maxLength: 10 });
  fc.assert(
    fc.property(onsets, fc.integer({ min: 9, max: 80 }), fc.boolean(), (starts, length, crowded) => {
      const ids = 'abcdefghij';
      const rows = starts.map((start, index) => [ids[index], '.'.repeat(start).padEnd(length, 'F')]);
      const expected = starts.map((start, index) => ids[start === 0 ? index : starts.indexOf(start)]);
      expect(leads(Object.fromEntries(rows), { crowded })).toBe(expected.join(''));
    }),
    { seed: 1, numRuns: 200 },
  );
});
