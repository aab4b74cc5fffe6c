import { namesNoCause } from '../group/fingerprint.js';
import type { Counts } from '../model/results.js';

export const HOW_TO_WRITE_JUNIT =
  'If it runs tests, have their runner write JUnit XML, and Flakehound will name them. On Prow, write it to ' +
  '$ARTIFACTS/junit.xml. On GitHub Actions, upload it as an artifact named "junit", in a step with "if: always()".';

/** Whether a job failed with no test read and no cause told, as it does under a test runner that is not known. */
export function mayLackJUnit(counts: Counts | null, jobError: string): boolean {
  return Object.values(counts ?? {}).every((count) => count === 0) && namesNoCause(jobError);
}
