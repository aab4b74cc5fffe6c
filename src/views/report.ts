import type { BranchHead, Report } from '../advice/report.js';
import { buildReport, oldestResults } from '../advice/report.js';
import { reportDocument } from '../advice/report-document.js';
import { specsOf } from '../advice/skip-list.js';
import type { Context } from '../context.js';
import { completenessOfBranch } from '../judge/completeness.js';
import { describeError, ParameterError } from '../model/errors.js';
import type { Instant } from '../model/time.js';
import { DAY } from '../model/time.js';
import { loadFlakeFailures } from '../store/flakes/attributions.js';
import { causesOfRuns } from '../store/queries/failures.js';
import { flakeIdsWith } from '../store/queries/flakes.js';
import { loadMainBranch } from '../store/queries/quarantine.js';
import { flakeIdsProvenSince, runTotals } from '../store/queries/report.js';
import { loadMergedRuns, loadRecord } from '../store/runs/record.js';
import { quarantinedSince } from './approvals.js';
import { questionToCodeHost } from './code-host.js';
import { knownFlakes } from './coverage.js';
import type { Printed } from './repo.js';
import { printed, resolveRepo } from './repo.js';
import { scoped } from './scope.js';

export type ReportQuery = { repo?: string | undefined; branch?: string | undefined; since?: Instant | undefined };

/** What GitHub says, unless it is that the branch has no newer commit. */
const headAfter = questionToCodeHost((host, tested: { branch: string; commit: string }) =>
  host.commitsBetween(tested.commit, tested.branch).then(
    (range): BranchHead[] => (range?.latest[0] ? [{ ...tested, head: range.latest[0].id, gained: range.total }] : []),
    (error: unknown): BranchHead[] => [{ ...tested, error: describeError(error) }],
  ),
);

export async function report(context: Context, query: ReportQuery): Promise<Printed<Report>> {
  const { db, forge } = context;
  const until = context.now();
  const { branch, since = until - 7 * DAY } = query;
  if (since >= until) throw new ParameterError('since', 'must be in the past');
  const repo = await resolveRepo(context, query.repo);
  await scoped(context, { repo: repo.name, branch });
  const from = Math.max(0, since - (until - since));
  const [record, merged, totals, failures, broken, mainBranch, proven, approved] = await Promise.all([
    loadRecord(db, repo, until),
    loadMergedRuns(db, repo.id),
    runTotals(db, { repoId: repo.id, branch, from, since }),
    loadFlakeFailures(db, { repoId: repo.id, branch, since: from }),
    flakeIdsWith(db, repo.id, ['broken']),
    loadMainBranch(db, repo.id),
    flakeIdsProvenSince(db, { repoId: repo.id, branch, since }),
    quarantinedSince(context, repo, since),
  ]);
  const completeness = completenessOfBranch(branch ?? null, merged, record);
  const tested = forge.hasCredentials ? oldestResults(completeness.jobs) : [];
  const [causes, heads] = await Promise.all([
    causesOfRuns(
      db,
      completeness.jobs.flatMap(({ decisive }) => decisive?.id ?? []),
    ),
    Promise.all(tested.map((each) => headAfter(context, repo, each))),
  ]);
  const shown = [...causes, ...failures.filter(({ verdict }) => verdict !== 'suspect')].map(({ flakeId }) => flakeId);
  const quarantines = [...approved.flakes.values()].flatMap(({ quarantine, ...flake }) => {
    const specs = specsOf(
      flake,
      approved.failures.filter(({ flakeId }) => flakeId === flake.id),
    ).flat();
    const isHere = specs.some((spec) => branch === undefined || (spec.branch ?? mainBranch) === branch);
    return quarantine && isHere ? { ...flake, quarantine } : [];
  });
  const built = buildReport({
    ...{ ...completeness, since, until, totals, failures, causes, proven, quarantines },
    ...{ repo: repo.name, branch: branch ?? null, mainBranch, heads: heads.flat() },
    flakes: await knownFlakes(context, [...broken, ...shown, ...proven]),
  });
  return printed(context, built, reportDocument);
}
