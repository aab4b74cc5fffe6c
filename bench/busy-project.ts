// Two weeks of one repo: 12 jobs of 60 specs. 40 specs flake, unevenly, in one run in seven, and a PR is then retested.
// The history is the same for the same `end`.
import { DAY, HOUR } from '../src/model/time.js';
import { seededRandom } from '../test/support/prow-history.js';
import { prowRun, type RunDescription } from '../test/support/prow-runs.js';

const JOBS = 12;
const specsOf = (job: number) =>
  Array.from({ length: 60 }, (_, index) => `Harbour ${job % 4} should berth ship ${index} in order`);

export const ISSUE_SETTINGS = { mode: 'file', max_per_day: 50, max_open: 100 };

export function runOf(job: number, more: RunDescription) {
  const isPeriodic = job % 3 === 0;
  const failing = (more.failed ?? []).map((failure) => (typeof failure === 'string' ? failure : failure.name));
  return prowRun({
    job: `${isPeriodic ? 'periodic' : 'pull'}-widget-e2e-${job}`,
    passed: specsOf(job).filter((name) => !failing.includes(name)),
    ...more,
    ...(isPeriodic && { pr: undefined }),
  });
}

export function* busyHistory(count: number, end: number) {
  const random = seededRandom(5);
  let retest: { job: number; pr: number; base: string } | null = null;
  for (let index = 0; index < count; index++) {
    const startedAt = Math.round(end - 2 * HOUR - 13 * DAY * (1 - index / count));
    const code = retest ?? { job: Math.floor(random() * JOBS), pr: 100 + (index >> 2), base: `base ${index >> 5}` };
    const spec = !retest && random() < 1 / 7 ? Math.floor(10 * random() ** 2) : null;
    const failed = (spec === null ? [] : [spec]).map((number) => ({
      name: specsOf(code.job)[number],
      message: `Timed out after 45.001s.\nExpected\n    <string>: Moored\nto equal\n    <string>: Berth${code.job % 4}x${number}`,
      location: `test/e2e/harbour${code.job % 4}_test.go:${40 + 20 * number}`,
    }));
    yield runOf(code.job, { pr: code.pr, base: code.base, startedAt, minutes: 5, failed });
    retest = spec === null ? null : code;
  }
}
