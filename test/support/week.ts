import { DAY, HOUR } from '../../src/model/time.js';
import type { RunDescription } from './prow-runs.js';

export const MAIN_JOB = 'periodic-widget-e2e-main';
export const RELEASE_JOB = 'periodic-widget-e2e-release-1-2';
export const RELEASE = 'release-1.2';
export const PULLS = { flaked: 41, ownBug: 42, green: 43 };

const spec = (name: string, message: string, line: number) => ({
  name,
  message,
  location: `test/e2e/dock_test.go:${line}`,
});
export const FLAKY = spec('Dock should berth a ship in order of arrival', 'the berth stayed empty', 41);
export const STOPPED = spec('Crane should lift a container onto the deck', 'the hook never came down', 77);
export const REGRESSED = spec('Ledger should bill a voyage once', 'the voyage was billed twice', 120);
export const RETRIED = spec('Radio should hail the harbour master', 'nobody answered the call', 160);
export const OWN_BUG = spec('Tug should tow a barge upstream', 'the rope @octocat tied is `too short`', 200);
const NAMES = [FLAKY, STOPPED, REGRESSED, RETRIED].map(({ name }) => name);

export function ranWith(failed: (typeof FLAKY)[], flaked: (typeof FLAKY)[] = []) {
  return { failed, flaked, passed: NAMES.filter((name) => ![...failed, ...flaked].some((each) => each.name === name)) };
}

/**
 * Ten days that end at `now`. On main one spec flakes, one stopped four days ago, and one always passes on its retry.
 * A release branch has had a regression for five days.
 */
export function week(now: number): RunDescription[] {
  const runs: RunDescription[] = [];
  for (let n = 0; n < 30; n++) {
    const startedAt = now - 10 * DAY + n * 8 * HOUR;
    const failed =
      [n % 5 === 2 && [FLAKY], n % 3 === 2 && n < 18 && n % 5 !== 2 && [STOPPED], n === 18 && [STOPPED]].find(
        Boolean,
      ) || [];
    runs.push({
      job: MAIN_JOB,
      startedAt,
      minutes: 30,
      base: `main ${n}`,
      ...ranWith(failed, n % 7 === 3 ? [RETRIED] : []),
    });
    if (n % 2 === 1) continue;
    runs.push({
      job: RELEASE_JOB,
      branch: RELEASE,
      startedAt,
      base: `release ${n}`,
      ...ranWith(n > 15 ? [REGRESSED] : []),
    });
  }
  const ofPull = (pr: number, hoursAgo: number, failed: (typeof FLAKY)[]) => ({
    ...{ pr, base: 'main 29', startedAt: now - hoursAgo * HOUR, minutes: 30 },
    ...ranWith(failed),
  });
  return [...runs, ofPull(PULLS.flaked, 5, [FLAKY]), ofPull(PULLS.ownBug, 4, [OWN_BUG]), ofPull(PULLS.green, 3, [])];
}
