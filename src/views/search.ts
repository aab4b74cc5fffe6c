import type { Context } from '../context.js';
import type { Page } from '../store/queries/paging.js';
import { type FailureItem, listFailures } from './failures.js';
import { type FlakeItem, listFlakes } from './flakes.js';
import { type JobItem, listJobs } from './jobs.js';
import { listTests, type TestItem } from './tests.js';

/** Each is the first page of its list, filtered by the same `q` and `repo`. */
export type SearchResults = {
  flakes: Page<FlakeItem>;
  tests: Page<TestItem>;
  failures: Page<FailureItem>;
  jobs: Page<JobItem>;
};

const RESULTS_OF_EACH = 10;

export async function search(context: Context, text: string, repo?: string): Promise<SearchResults> {
  const query = { q: text, repo, limit: RESULTS_OF_EACH };
  const [flakes, tests, failures, jobs] = await Promise.all([
    listFlakes(context, query),
    listTests(context, query),
    listFailures(context, query),
    listJobs(context, query),
  ]);
  return { flakes, tests, failures, jobs };
}
