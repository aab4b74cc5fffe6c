/** A runner's own count of its tests, as far as it gives one. */
export type Tally = Partial<Record<'failed' | 'passed' | 'skipped' | 'flaked' | 'total', number>>;

const WORDS: [keyof Tally, string][] = [
  ['skipped', 'skipped|pending|ignored|todo|did not run|expected failures'],
  ['failed', 'failed|failing|failures?|errors?|timed out|exec failed|unexpected successes'],
  ['passed', 'passed|passing|succeeded'],
  ['flaked', 'flaky|flakes'],
  ['total', 'total tests|total|tests run|tests?|examples?'],
];
const WORD = WORDS.map(([, words]) => words).join('|');
/** `2 failed`, or else `Failures: 2`, `errors=2` and `[ FAILED ] 2`. */
const COUNT = new RegExp(`\\b(?:(\\d{1,9}) (${WORD})\\b|(${WORD})(?:: +|=| +\\] )(\\d{1,9}))`, 'gi');
const KINDS = WORDS.map(([kind, words]) => [kind, new RegExp(`^(?:${words})$`, 'i')] as const);

export function readTally(line: string): Tally {
  const tally: Tally = {};
  for (const [, before, word, label, after] of line.matchAll(COUNT)) {
    const [kind] = KINDS.find(([, words]) => words.test(word ?? label ?? '')) ?? [];
    if (kind) tally[kind] = (tally[kind] ?? 0) + Number(before ?? after);
  }
  return tally;
}

/** The sum of some tallies. A count that one leaves out follows from its total. */
export function addUp(tallies: Tally[]): Record<'passed' | 'failed' | 'skipped', number> {
  const sum = { passed: 0, failed: 0, skipped: 0 };
  for (const { total = 0, passed, failed, skipped = 0 } of tallies) {
    sum.passed += passed ?? Math.max(total - (failed ?? 0) - skipped, 0);
    sum.failed += failed ?? Math.max(total - (passed ?? total) - skipped, 0);
    sum.skipped += skipped;
  }
  return sum;
}
