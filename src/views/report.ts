import { buildReport, LATEST_RUN_AGE, type Report } from '../advice/report.js';
import { renderReport } from '../advice/report-text.js';
import type { Context } from '../context.js';
import { NotFoundError, ParameterError } from '../model/errors.js';
import { day } from '../model/phrases.js';
import { DAY, type Instant } from '../model/time.js';
import { brokenFlakes, digestsOf, hitsIn, latestRuns, runTotals } from '../store/queries/report.js';
import { askedRepo, idOfRead, textOptions } from './asked.js';
import { issuesOf } from './fixes.js';

export type ReportQuery = { repo?: string | undefined; branch?: string | undefined; since?: Instant | undefined };

export async function report(context: Context, query: ReportQuery): Promise<Report & { markdown: string }> {
  const { db, config } = context;
  const repo = askedRepo(config, query.repo);
  const until = context.now();
  const { branch = null, since = until - 7 * DAY } = query;
  if (since >= until) throw new ParameterError('since', 'must be in the past');
  const repoId = await idOfRead(context, repo);
  const span = { repoId, branch, from: Math.max(0, since - (until - since)) };
  const latestSince = Math.min(since, until - LATEST_RUN_AGE);
  const [latest, totals, hits, broken] = await Promise.all([
    latestRuns(db, { ...span, from: latestSince }),
    runTotals(db, span, since),
    hitsIn(db, span),
    brokenFlakes(db, repoId),
  ]);
  if (latest.length === 0) {
    const where = branch === null ? repo.repo : `${branch} in ${repo.repo}`;
    throw new NotFoundError(
      branch === null ? 'repo' : 'branch',
      `no run of ${where} is known since ${day(latestSince)}`,
    );
  }
  const flakeIds = [...new Set(hits.map(({ flakeId }) => flakeId))];
  const [flakes, issues] = await Promise.all([
    digestsOf(db, flakeIds),
    issuesOf(context, [...flakeIds, ...broken.keys()]),
  ]);
  const built = buildReport({ repo: repo.repo, branch, since, until, totals, hits, latest, flakes, broken, issues });
  return { ...built, markdown: renderReport(built, textOptions(context, repo)) };
}
