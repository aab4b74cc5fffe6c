import { type NewsItem, type NewsSubject, newsOf } from '../advice/news.js';
import type { Context } from '../context.js';
import { groupBy } from '../model/group-by.js';
import { WINDOW } from '../model/thresholds.js';
import { loadFlakeFailures } from '../store/flakes/attributions.js';
import { loadLeads } from '../store/flakes/leads.js';
import { pageFlakes } from '../store/queries/flakes.js';
import { withCoverage } from './coverage.js';
import { errorsOf } from './flakes.js';
import { askedRepo } from './repo.js';
import { type QuestionScope, scoped } from './scope.js';

const MAX_FLAKES = 500;
const MAX_ITEMS = 100;

/** `error` is the line that best names the flake's latest failure. */
export type News = NewsItem<NewsSubject & { error: string | null }>[];

/** What was newly broken, filed, back or fixed in the window. A lead speaks for its followers. */
export async function news(context: Context, query: Omit<QuestionScope, 'pr'>): Promise<News> {
  const { db, config } = context;
  const scope = await scoped(context, query);
  const since = context.now() - WINDOW;
  const leads = await loadLeads(db, scope.repo ? [scope.repo] : config.repos.map(({ repo }) => repo));
  const filter = { ...scope, mayHaveNewsSince: since, exceptIds: [...leads.keys()] };
  const { items } = await pageFlakes(db, { ...filter, sort: 'lastSeen', limit: MAX_FLAKES });
  const flakes = await withCoverage(context, items);
  const flakeIds = flakes.flatMap(({ id, breakages }) => (breakages.length > 0 ? id : []));
  const failures = groupBy(
    flakeIds.length > 0 ? await loadFlakeFailures(db, { flakeIds }) : [],
    (each) => each.flakeId,
  );
  const errors = await errorsOf(
    context,
    flakes.map(({ id }) => id),
  );
  const subjects = flakes.map((flake) => {
    const { repo, issues } = askedRepo(config, flake.repo);
    return {
      ...{ ...flake, repo, failures: failures.get(flake.id) ?? [], isFiling: issues.mode === 'file' },
      error: errors.get(flake.id) ?? null,
    };
  });
  return newsOf(subjects, { since, branch: query.branch }).slice(0, MAX_ITEMS);
}
