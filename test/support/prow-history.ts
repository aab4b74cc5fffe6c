import { HOUR, MINUTE } from '../../src/model/time.js';
import { type ProwRun, prowRun, type RunDescription } from './prow-runs.js';

/** Numbers from 0 to 1, the same for the same seed. */
export function seededRandom(seed: number) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

export const FLAKES = [
  {
    name: 'Queue admits a job in order',
    message: 'Timed out after 45.000s.\nthe workload was never admitted',
    location: 'test/e2e/queue_test.go:41',
  },
  {
    name: 'Cache evicts an idle entry',
    message: 'Expected\n    <int>: 3\nto equal\n    <int>: 2',
    location: 'test/e2e/cache_test.go:88',
  },
];

/**
 * A repo's CI in which two specs flake and are retested, and some PRs break a spec of their own. It has periodics,
 * batches, aborts and conflicts too. The last run ends before `end`.
 */
export function* prowHistory(
  count: number,
  { end = Date.now(), specs = 12, apart = 10 * MINUTE } = {},
): Generator<ProwRun> {
  const random = seededRandom(7);
  const steady = Array.from({ length: specs }, (_, n) => `Widget ${n} reconciles its status when the owner changes`);
  let retested: RunDescription | null = null;
  for (let index = 0; index < count; index++) {
    const pr = 100 + index;
    const [kind, outcome] = [random(), random()];
    const code: RunDescription = retested ?? (kind < 0.15 ? {} : kind < 0.25 ? { batch: [pr, pr + 9000] } : { pr });
    const flake = retested ? undefined : FLAKES[Math.floor(outcome / 0.09)];
    const ownBug =
      !retested && code.pr && outcome > 0.95
        ? { name: steady[index % specs], message: `wrong field f${pr}` }
        : undefined;
    const result =
      code.pr && !retested && outcome > 0.5 && outcome < 0.56 ? (outcome < 0.53 ? 'aborted' : 'conflict') : undefined;
    const failure = flake ?? ownBug;
    yield prowRun({
      ...code,
      result,
      startedAt: end - HOUR - (count - index) * apart,
      minutes: apart / MINUTE / 2,
      passed: [...steady, ...FLAKES.map(({ name }) => name)].filter((name) => name !== failure?.name),
      failed: failure ? [failure] : [],
    });
    retested = flake ? code : null;
  }
}
