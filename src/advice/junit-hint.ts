import { tallyOf } from '../extract/job/stock-wording.js';
import { MISCOUNT } from '../extract/merge.js';
import { namesNoCause } from '../group/fingerprint.js';
import type { Counts } from '../model/results.js';

export const HOW_TO_WRITE_JUNIT =
  'If it runs tests, have their runner write JUnit XML, and Flakehound will name them. On Prow, write it to ' +
  '$ARTIFACTS/junit.xml. On GitHub Actions, upload it as an artifact named "junit", in a step with "if: always()".';

/** Whether a run counts failed tests that it does not name, or failed with no test read and no cause told. */
export function mayLackJUnit(run: { counts: Counts | null; warnings: string[]; jobError: string | null }): boolean {
  if (run.warnings.some((warning) => warning.includes(MISCOUNT))) return true;
  if (run.jobError === null || !namesNoCause(run.jobError)) return false;
  const hasNoTests = Object.values(run.counts ?? {}).every((count) => count === 0);
  return hasNoTests || run.jobError.split('\n').some((line) => tallyOf(line)?.isOfTests);
}
