import { buildQuarantine, type Quarantine } from '../advice/quarantine.js';
import { quarantineDocument } from '../advice/quarantine-document.js';
import { platformRulesOf } from '../advice/skip-list.js';
import { trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import { citationsOf } from '../issues/references.js';
import { mainBranchOf } from '../model/run.js';
import { QUIET_PERIOD } from '../model/thresholds.js';
import { testNames } from '../store/queries/audit.js';
import {
  codeTestedBy,
  latestBranches,
  namesEndingIn,
  reposWithJob,
  runsById,
  specRecords,
  withoutBareSuspects,
} from '../store/queries/quarantine.js';
import { findRepoId } from '../store/repos.js';
import { findPull } from '../store/tracker/pulls.js';
import { quarantinedSince } from './approvals.js';
import { questionToCodeHost } from './code-host.js';
import { knownFlakes } from './coverage.js';
import type { Printed, Repo } from './repo.js';
import { askedRepo, printed } from './repo.js';
import type { QuestionScope } from './scope.js';
import { scoped } from './scope.js';
import { skipsIn } from './skips.js';

export type QuarantineQuery = QuestionScope & { job?: string | undefined };

type AskedRepo = Omit<Repo, 'sourceIds'>;

const textOfPull = questionToCodeHost((host, number: number) => host.readPull(number).catch(() => null));

/** A PR's jobs start before any sync has seen it, so GitHub is asked. If it does not answer, the last sync does. */
async function citedBy(context: Context, repo: AskedRepo, number: number): Promise<string[]> {
  const shown = context.forge.hasCredentials ? await textOfPull(context, repo, number) : null;
  return (shown ? citationsOf(shown, repo.name) : await findPull(context.db, repo.id, number))?.cites ?? [];
}

/** Prow tells a periodic job no repo, so among several it is the one that has the job. */
async function repoAsking({ db, config }: Context, { repo, job }: QuarantineQuery): Promise<AskedRepo> {
  const mustInfer = repo === undefined && job !== undefined && config.repos.length > 1;
  const [only, ...others] = mustInfer ? await reposWithJob(db, job) : [];
  const settings = askedRepo(config, repo ?? (others.length === 0 ? only : undefined));
  // A new job may ask before any run has been read, and must get a pattern all the same.
  const id = (await findRepoId(db, settings.repo)) ?? 0;
  return { id, name: settings.repo, tracker: trackerKeyOf(settings), settings };
}

/** The specs that are proposed for skipping on a branch, in one job or in each, and those that one run is to skip. */
export async function quarantine(context: Context, query: QuarantineQuery): Promise<Printed<Quarantine>> {
  const { db } = context;
  const { job = null, pr: pull = null } = query;
  const asking = await repoAsking(context, query);
  const { id: repoId, name: repo, settings } = asking;
  const { issues, quarantineRules: rules } = settings;
  await scoped(context, { repo, branch: query.branch });
  const now = context.now();
  const platformRules = platformRulesOf(rules, job);
  const [branches, records, approved, tests] = await Promise.all([
    latestBranches(db, repoId, job),
    specRecords(db, { repoId, job, since: now - QUIET_PERIOD }),
    quarantinedSince(context, asking, now),
    platformRules.length > 0 ? testNames(db, repoId) : [],
  ]);
  const hasApproved = approved.failures.length > 0;
  const mainBranch = mainBranchOf(branches ?? []);
  const branch = query.branch ?? mainBranch;
  const skips = await skipsIn(context, { repoId, branch, job });
  const listable = records.filter(({ isProven, stillFailing }) => isProven || stillFailing);
  const named = tests.filter(({ name }) => platformRules.some((rule) => rule.name?.test(name)));
  const flakeIds = new Set([...records, ...skips].flatMap(({ flakeId }) => flakeId ?? []));
  const [runs, flakes, longerNames, cites, tested] = await Promise.all([
    runsById(
      db,
      listable.map(({ lastRunId }) => lastRunId),
    ),
    withoutBareSuspects(db, repoId, [...flakeIds]).then((ids) => knownFlakes(context, ids, ['byJob'])),
    namesEndingIn(
      db,
      repo,
      [...listable, ...approved.failures, ...named].flatMap(({ name, suite }) => (suite === null ? name : [])),
    ),
    hasApproved && pull !== null ? citedBy(context, asking, pull) : [],
    hasApproved && job !== null ? codeTestedBy(db, repoId, job) : { pulls: false, merged: false },
  ]);
  const list = buildQuarantine({
    ...{ repo, branch, job, pull, cites, tested, mainBranch, now, records, skips, runs, flakes, longerNames },
    ...{ hasRuns: branches !== null, commands: settings.ginkgo_command, approvals: { ...approved, rules, named } },
    ...{ label: issues.quarantine_label, minFailures: issues.min_failures },
  });
  return printed(context, list, quarantineDocument);
}
