import { isStockWording, type Likeness, likenessOf, phrasesOf, sourceLinesIn } from '../advice/lookalikes.js';
import type { Context } from '../context.js';
import { failuresWithPhrases } from '../store/queries/failure-search.js';
import type { Page } from '../store/queries/paging.js';
import { type FailureItem, listFailures } from './failures.js';
import { type FlakeItem, flakeItemsOf, listFlakes } from './flakes.js';
import { type JobItem, listJobs } from './jobs.js';
import { scoped } from './scope.js';
import { listTests, type TestItem } from './tests.js';

/** Each is the first page of its list, filtered by the same `q` and `repo`. */
export type Containing = {
  flakes: Page<FlakeItem>;
  tests: Page<TestItem>;
  failures: Page<FailureItem>;
  jobs: Page<JobItem>;
};

/** Worst first. */
export type Lookalikes = Record<Likeness, FlakeItem[]>;

/** `containing` is null if nothing holds the text as it stands. */
export type SearchResults = Lookalikes & { containing: Containing | null };

const RESULTS_OF_EACH = 10;
const CANDIDATES = 200;
/** As long as the lists' `q` may be. */
const LONGEST_CONTAINED = 1000;

async function findContaining(context: Context, text: string, repo?: string): Promise<Containing | null> {
  if (text.length > LONGEST_CONTAINED) return null;
  const query = { q: text, repo, limit: RESULTS_OF_EACH };
  const [flakes, tests, failures, jobs] = await Promise.all([
    listFlakes(context, query),
    listTests(context, query),
    listFailures(context, query),
    listJobs(context, query),
  ]);
  const found = { flakes, tests, failures, jobs };
  return Object.values(found).some(({ items }) => items.length > 0) ? found : null;
}

/** The flakes with a failure that reads like the text. One that only fails at a line that it names is a weak match. */
export async function findLookalikes(context: Context, text: string, repo?: string): Promise<Lookalikes> {
  if (text.includes('\0')) return { strong: [], weak: [] };
  const candidates = await failuresWithPhrases(
    context.db,
    await scoped(context, { repo }),
    phrasesOf(text),
    CANDIDATES,
  );
  const rated = candidates.map((failure) => ({ id: failure.flakeId, likeness: likenessOf(text, failure) }));
  const flakesThatAre = (wanted: Likeness): Promise<FlakeItem[]> => {
    const ids = rated.filter(({ likeness }) => likeness === wanted).map(({ id }) => id);
    return flakeItemsOf(context, [...new Set(ids)].slice(0, RESULTS_OF_EACH));
  };
  const strong = await flakesThatAre('strong');
  if (strong.length > 0) return { strong, weak: [] };
  const line = sourceLinesIn(text).at(-1);
  const atLine = line ? (await listFlakes(context, { q: line, repo, limit: RESULTS_OF_EACH })).items : [];
  const weak = new Map([...atLine, ...(await flakesThatAre('weak'))].map((flake) => [flake.id, flake]));
  return { strong, weak: [...weak.values()] };
}

export async function search(context: Context, text: string, repo?: string): Promise<SearchResults> {
  const containing = await findContaining(context, text, repo);
  if (!containing) return { ...(await findLookalikes(context, text, repo)), containing };
  if (!isStockWording(text) || containing.flakes.items.length === 0) return { strong: [], weak: [], containing };
  return { strong: [], weak: containing.flakes.items, containing: null };
}
