import type { RepoConfig } from '../config/config.js';
import { isInCurrentTracker } from '../config/config.js';
import type { Context } from '../context.js';
import { namesNoCause } from '../group/fingerprint.js';
import { latestFix } from '../issues/governing.js';
import { addressOf } from '../issues/mirror.js';
import { issueKey } from '../issues/references.js';
import { whyUnconfirmed } from '../issues/regrouping.js';
import { chooseSample, flakeTitle } from '../issues/text/story.js';
import type { Runs } from '../judge/execution.js';
import { horizonWithOnset, jobsOf, showed } from '../judge/execution.js';
import { carryForward, judge, type Ruling } from '../judge/judge.js';
import { measuredSince } from '../judge/onset.js';
import type { TestedFix } from '../judge/progress.js';
import { hasKnownStart, leadsWithInfrastructure } from '../judge/suspect-commits.js';
import { asOf } from '../judge/watch.js';
import type { Explanation } from '../model/explanation.js';
import type { FlakeKind } from '../model/flake.js';
import type { CurrentJudgement, Judgement } from '../model/judgement.js';
import { QUIET_PERIOD, WINDOW } from '../model/thresholds.js';
import { DAY, type Instant } from '../model/time.js';
import type { Db } from '../store/db.js';
import { loadFlakeExplanation } from '../store/explanations/read.js';
import { hasAnyRun, hasRunSince, isStillSkipped, loadRunsOf, loadSpan } from '../store/flakes/executions.js';
import { loadQuoted, loadSamples, loadTests } from '../store/flakes/reports.js';
import {
  countUnsettled,
  findStored,
  findStoredOfFailure,
  latestFinish,
  listDirty,
  listSurvivors,
  markDirty,
  markJudgedBefore,
  rejudge,
  type StoredFlake,
} from '../store/flakes/verdicts.js';
import { basesTested } from '../store/queries/endings.js';
import { findRepoId } from '../store/repos.js';
import { currentJudgement, loadWatches } from '../store/runs/watch.js';
import type { TrackedFlake } from '../store/tracker/links.js';
import { loadIssuesOf } from '../store/tracker/links.js';
import { pullsCiting } from '../store/tracker/pulls.js';
import { noteLeads } from './together.js';

const PAGE = 100;
/** With more flakes than this, a plan goes by the stored verdicts wherever a sync would. Their rates may be a day old. */
const MAX_JUDGED_AFRESH = 500;

export type FreshlyJudged = TrackedFlake & { kind: FlakeKind; title: string };

type TitledRuling = Ruling & { title: string };

/** For a flake whose failures were all pruned. */
async function remember(
  db: Db,
  { repoId, title }: StoredFlake,
  earlier: Judgement,
  at: Instant,
): Promise<TitledRuling> {
  const isSkipped = earlier.skippedSince !== undefined && (await isStillSkipped(db, repoId, title, earlier.jobs));
  const watches = await loadWatches(db, repoId, at, earlier.jobs);
  const { branch = null } = earlier.occurrences[0]?.run ?? {};
  const since = { from: earlier.lastSeen, at };
  const hasPassed = !earlier.isSettled && (await hasRunSince(db, repoId, { branch, greenIn: earlier.jobs }, since));
  const judgement = carryForward(earlier, { watches, isSkipped, hasPassed }, at);
  return { judgement, failures: [], watchedJobs: [], title };
}

/** The commit that last closed one of the flake's issues, in the tracker that its repo has now, and the PRs that cite one. */
async function fixesOf(
  { db, config }: Context,
  { id, repoId }: StoredFlake,
  runs: Runs,
): Promise<{ testedFix: TestedFix | null; citingPulls: number[] }> {
  const linked = (await loadIssuesOf(db, [id])).filter(
    (each) => isInCurrentTracker(config, each) && each.link.retired !== 'split',
  );
  const citingPulls = await pullsCiting(
    db,
    repoId,
    linked.map(({ tracker, issue }) => issueKey(addressOf(tracker, issue))),
  );
  const fix = latestFix(linked);
  const branches = new Set(runs.executions.filter(showed).flatMap(({ run }) => run.branch ?? []));
  return { citingPulls, testedFix: fix && { fix, bases: await basesTested(db, repoId, [...branches], fix.at) } };
}

/** Of the branches that a long silent breakage has left broken, those that have gone on being tested by other jobs. */
async function busyWithout(db: Db, { repoId }: StoredFlake, judgement: Judgement): Promise<(string | null)[]> {
  const { breakages, lastSeen, judgedAt } = judgement;
  if (judgedAt - lastSeen < QUIET_PERIOD) return [];
  const busy: (string | null)[] = [];
  for (const { firstBad } of breakages.filter(({ isOngoing }) => isOngoing)) {
    if (await hasRunSince(db, repoId, firstBad, { from: lastSeen + WINDOW, at: judgedAt })) busy.push(firstBad.branch);
  }
  return busy;
}

/** Null when the flake has no failure by `at`. Failures from before the retention period may be gone, and are remembered. */
async function ruleOnRuns(context: Context, flake: StoredFlake, at: Instant): Promise<TitledRuling | null> {
  const { db, config } = context;
  const prunedBefore = context.now() - config.retention_days * DAY;
  const remembered = flake.judgement && flake.judgement.firstSeen < Math.min(prunedBefore, at) ? flake.judgement : null;
  const span = await loadSpan(db, flake.id, at);
  if (!span) return remembered && remembered.lastSeen < prunedBefore ? remember(db, flake, remembered, at) : null;

  const seen = {
    lastSeen: span.lastSeen,
    firstSeen: Math.min(span.firstSeen, remembered?.firstSeen ?? span.firstSeen),
  };
  const [latest] = flake.kind === 'job' ? await loadSamples(db, flake.id, at, 1) : [];
  const jobError = latest?.name === null ? { namesNoCause: namesNoCause(latest.message) } : undefined;
  const judgeFrom = async (from: Instant, splitAt = from): Promise<Ruling> => {
    const runs = await loadRunsOf(db, flake, { from, at, splitAt });
    const watches = await loadWatches(db, flake.repoId, at, jobsOf(runs.executions));
    const fixes = await fixesOf(context, flake, runs);
    const history = { ...runs, ...seen, ...fixes, watches, jobError, keptSince: Math.max(from, prunedBefore) };
    const alone = judge(history, at);
    const busyBranches = await busyWithout(db, flake, alone.judgement);
    const ruling = busyBranches.length > 0 ? judge({ ...history, busyBranches }, at) : alone;
    // Other jobs' passes are tallied by the day, and an onset falls within one.
    const since = measuredSince(ruling.judgement) ?? splitAt;
    return splitAt === from && since > from && runs.elsewhere.passes.length > 0 ? judgeFrom(from, since) : ruling;
  };
  const horizon = horizonWithOnset(span, at);
  const first = await judgeFrom(horizon);
  const { verdict, breakage } = first.judgement;
  const mayHaveBegunEarlier =
    verdict === 'broken' && breakage?.lastGood === null && span.firstSeen < horizon + WINDOW / 2;
  const ruling = mayHaveBegunEarlier ? await judgeFrom(0) : first;
  const pointsAway = hasKnownStart(ruling.judgement) && (await isLedByInfrastructure(db, flake.id, ruling.judgement));
  const judgement: Judgement = {
    ...ruling.judgement,
    ...(pointsAway && { pointsToInfrastructure: true }),
    ...((await isRepoIdle(db, flake, ruling.judgement)) && { isRepoIdle: true }),
  };
  return { ...ruling, judgement, title: (await titleFor(db, flake, judgement)) || flake.title };
}

async function isRepoIdle(
  db: Db,
  { repoId }: StoredFlake,
  { verdict, lastExecuted, judgedAt }: Judgement,
): Promise<boolean> {
  const from = lastExecuted + DAY;
  return verdict === 'flaky' && from < judgedAt && !(await hasAnyRun(db, repoId, { from, at: judgedAt }));
}

async function isLedByInfrastructure(db: Db, flakeId: string, judgement: Judgement): Promise<boolean> {
  const quoted = await loadQuoted(db, flakeId, judgement.judgedAt);
  const { failures } = await loadFlakeExplanation(db, flakeId, judgement.judgedAt);
  const message = quoted.samples.length > 0 ? chooseSample({ ...quoted, judgement }).message : '';
  return leadsWithInfrastructure(
    judgement,
    message,
    failures.map(({ explanation }) => explanation),
  );
}

async function titleFor(db: Db, { id, kind }: StoredFlake, judgement: Judgement): Promise<string> {
  const [only, ...others] = kind === 'job' ? [] : await loadTests(db, id, judgement.judgedAt);
  if (only && others.length === 0) return only.name;
  return flakeTitle({ ...(await loadQuoted(db, id, judgement.judgedAt)), judgement });
}

async function rule(context: Context, flake: StoredFlake, at: Instant): Promise<TitledRuling | null> {
  const ruling = await ruleOnRuns(context, flake, at);
  if (!ruling) return null;
  // A replay of an earlier moment knows of no regrouping.
  const regroupedAfter = flake.regroupedAfter !== null && flake.regroupedAfter <= at ? flake.regroupedAfter : undefined;
  const externalIssue = flake.externalIssue ?? undefined;
  const judgement = { ...ruling.judgement, externalIssue, regroupedAfter };
  const awaitsPass = judgement.verdict === 'resolved' && whyUnconfirmed(judgement, at) !== null;
  return { ...ruling, judgement, ...(awaitsPass && { watchedJobs: judgement.jobs }) };
}

/** False if the flake is no longer marked. */
function judgeIfMarked(context: Context, flakeId: string): Promise<boolean> {
  return rejudge(context.db, flakeId, async (db, flake) => {
    // Prow's clock may be ahead of ours, and a run that is left out now would not be looked at again for a day.
    const now = context.now();
    return rule({ ...context, db }, flake, Math.max(now, Math.min(await latestFinish(db, flake.repoId), now + DAY)));
  });
}

/** Stores a new judgement of one flake, and returns it. */
export async function judgeAgain(context: Context, flakeId: string): Promise<CurrentJudgement | null> {
  const { db, now } = context;
  await markDirty(db, flakeId);
  await judgeIfMarked(context, flakeId);
  const flake = await findStored(db, flakeId);
  return flake?.judgement ? currentJudgement(db, flake.repoId, flake.judgement, now()) : null;
}

/** Findings bear on whether any commit is suspected, so the flakes that they may change are judged again at once. */
export async function weighFindings(context: Context, failureId: number, explanation: Explanation): Promise<void> {
  const flake = await findStoredOfFailure(context.db, failureId);
  if (!flake?.judgement || !hasKnownStart(flake.judgement)) return;
  const pointsAway = leadsWithInfrastructure(flake.judgement, '', [explanation]);
  if (pointsAway !== (flake.judgement.pointsToInfrastructure ?? false)) await judgeAgain(context, flake.id);
}

/** Judges the marked flakes, one at a time, and stores their verdicts. Returns how many it judged. */
export async function judgeMarked(
  context: Context,
  repo: string,
  limit = 2 ** 31 - 1,
  witnessedOnly = false,
): Promise<number> {
  const repoId = await findRepoId(context.db, repo);
  if (repoId === null) return 0;
  let judged = 0;
  for (const flakeId of await listDirty(context.db, repoId, limit, witnessedOnly)) {
    if (context.signal?.aborted) break;
    if (await judgeIfMarked(context, flakeId)) judged++;
  }
  return judged;
}

/** Also notes which flakes fail together. That looks at the whole repo, so where a sync follows it is left to the sync. */
export async function judgeDirty(context: Context, repo: string): Promise<number> {
  const judged = await judgeMarked(context, repo);
  if (judged > 0) await noteLeads(context, repo);
  return judged;
}

/** Judges what may lead to an issue. What only one author's PRs show can wait, unless the repo trusts one author. */
export function judgeForIssues(context: Context, { repo, issues }: RepoConfig, limit?: number): Promise<number> {
  return judgeMarked(context, repo, limit, issues.min_failures > 1);
}

/** Marks the flakes that have not been judged for a day: time and passes change verdicts too. */
export async function markStale(context: Context, repo: string): Promise<void> {
  const repoId = await findRepoId(context.db, repo);
  if (repoId !== null) await markJudgedBefore(context.db, repoId, context.now() - DAY);
}

/** One flake's verdict from the runs finished by `at`. Stores nothing. */
export async function judgementAt(context: Context, flakeId: string, at: Instant): Promise<CurrentJudgement | null> {
  const flake = await findStored(context.db, flakeId);
  const ruling = flake && (await rule(context, flake, at));
  return ruling ? currentJudgement(context.db, flake.repoId, ruling.judgement, at) : null;
}

/** Whether a sync at that time would go by the stored verdict, and not judge the flake again. */
function isCurrent({ dirty, judgement }: StoredFlake, at: Instant): boolean {
  return (
    dirty === 0 && !!judgement && !judgement.awaitsPoll && judgement.judgedAt <= at && judgement.judgedAt > at - DAY
  );
}

/** Every flake's verdict from the runs finished by `at`, worst first. Stores nothing. */
export async function judgementsAt(
  context: Context,
  repo: string,
  at: Instant,
  maxAfresh = MAX_JUDGED_AFRESH,
): Promise<FreshlyJudged[]> {
  const repoId = await findRepoId(context.db, repo);
  if (repoId === null) return [];
  const watches = await loadWatches(context.db, repoId, at);
  const isLarge = (await countUnsettled(context.db, repoId)) > maxAfresh;
  async function rulingOn(
    flake: StoredFlake,
  ): Promise<(Pick<TitledRuling, 'judgement' | 'title'> & Partial<Ruling>) | null> {
    const { dirty, title, judgement } = flake;
    if (dirty === 0 && judgement?.isSettled && judgement.judgedAt <= at)
      return {
        judgement: carryForward(judgement, { watches, isSkipped: false, hasPassed: false }, at),
        title,
        failures: [],
      };
    return judgement && isLarge && isCurrent(flake, at) ? { judgement, title } : rule(context, flake, at);
  }
  const judged: FreshlyJudged[] = [];
  let page = await listSurvivors(context.db, repoId, '', PAGE);
  while (page.length > 0) {
    for (const flake of page) {
      context.signal?.throwIfAborted();
      const ruling = await rulingOn(flake);
      if (!ruling) continue;
      const { id, kind, ruleIssue } = flake;
      const { title, failures } = ruling;
      judged.push({ id, kind, ruleIssue, title, failures, judgement: asOf(ruling.judgement, watches, at) });
    }
    page = await listSurvivors(context.db, repoId, page.at(-1)?.id ?? '', PAGE);
  }
  return judged.sort((a, b) => b.judgement.rank - a.judgement.rank);
}
