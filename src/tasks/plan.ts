import { type RepoConfig, trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import type { Action, Step } from '../issues/plan.js';
import { NotReadError } from '../model/errors.js';
import type { FlakeKind } from '../model/flake.js';
import type { IssueText } from '../model/issue.js';
import type { CurrentJudgement, Verdict } from '../model/judgement.js';
import type { Instant } from '../model/time.js';
import { TrackerError } from '../model/tracker.js';
import { rolledBack } from '../store/db.js';
import { isGroupingStale } from '../store/flakes/regroup.js';
import { listFlakeFailures } from '../store/flakes/reports.js';
import { findRepoId } from '../store/repos.js';
import { loadMergesElsewhere } from '../store/tracker/links.js';
import { groupingRulesOf } from '../views/splits.js';
import { type FreshlyJudged, judgeDirty, judgementsAt } from './judge.js';
import { regroupIfStale } from './regroup.js';
import { type PlannedBoard, planBoard } from './tracker/board.js';
import { gatherAll, plan } from './tracker/driver.js';
import { describeFailure } from './tracker/failures.js';
import { findOrphans } from './tracker/orphans.js';
import { undoMergesElsewhere } from './tracker/records.js';
import { refreshMirror } from './tracker/refresh.js';
import { type FlakeState, openSession, type Session } from './tracker/session.js';
import { reportOf, wordChange, wordNewIssue } from './tracker/wording.js';
import { searchUpstream } from './upstream.js';

export type PlannedFlake = {
  id: string;
  kind: FlakeKind;
  title: string;
  verdict: Verdict;
  judgement: CurrentJudgement;
  /** The flake whose issue it shares, since they fail together. */
  lead: string | null;
  followers: string[];
};

export type PlannedAction = IssueText & {
  action: Exclude<Action['action'], 'none'>;
  reason: string;
  /** The issue that it changes, if that exists. */
  issue: number | null;
  /** `failures` are its own and its followers', and are given only when they are asked for. */
  flake: PlannedFlake & { failures: Awaited<ReturnType<typeof listFlakeFailures>> };
};

export type Plan = {
  repo: string;
  /** What the plan could not take into account. */
  notes: string[];
  /** New issues first, worst first. */
  actions: PlannedAction[];
  /** By the issues as they are now, before any of the actions. Null if there is nothing to write. */
  board: PlannedBoard | null;
  /** The flakes that call for no action, whether or not they have an issue. */
  notFiled: { flake: PlannedFlake; reason: string }[];
};

function plannedFlake({ id, kind, title, judgement, lead, followers }: FreshlyJudged & FlakeState): PlannedFlake {
  return { id, kind, title, verdict: judgement.verdict, judgement, lead, followers };
}

/** A large repo can have thousands of flakes that wait under the caps, and each text takes a dozen queries. */
const HELD_WORDED = 100;

type Options = { at: Instant; withFailures: boolean };

/** `taken` holds the titles of the new issues that come before it. */
async function textOf(
  session: Session,
  { flake, action }: Step<FreshlyJudged & FlakeState>,
  taken: string[],
): Promise<IssueText & { issue: number | null }> {
  if ('supersedes' in action) {
    const { title, body } = await wordNewIssue(session, await reportOf(session, flake), action, taken);
    return { title, body, issue: null };
  }
  if (action.action === 'none') return { title: flake.title, body: '', issue: null };
  if (action.action === 'merge' || action.action === 'unmerge')
    return { title: flake.title, body: '', issue: action.issue };
  const { title, body } = await wordChange(session, await reportOf(session, flake), action);
  return { title: title || flake.title, body, issue: action.issue.number };
}

async function planFlakes(session: Session, judged: FreshlyJudged[], { at, withFailures }: Options): Promise<Plan> {
  const { context, repo, scope } = session;
  const result: Plan = { repo: repo.repo, notes: [], actions: [], board: null, notFiled: [] };
  if (session.isOnline && !(await session.mirror.listing()).complete) {
    result.notes.push(`A sync is still listing the issues of ${scope.tracker}, so some of these may have one.`);
  }
  const flakes = await gatherAll(session, judged, at);
  const linked = new Set(flakes.flatMap(({ links }) => links.map(({ number }) => number)));
  const taken: string[] = [];
  let held = 0;
  for (const step of await plan(session, flakes, at)) {
    context.signal?.throwIfAborted();
    const { action, reason } = step.action;
    const { id, followers, hasFailed, filing } = step.flake;
    const flake = plannedFlake(step.flake);
    if (hasFailed) result.notes.push(`Flake ${id} waits for a look-up that failed: ${filing.failure?.error}`);
    if (action === 'none') {
      result.notFiled.push({ flake, reason });
      continue;
    }
    const isWorded = action !== 'hold' || ++held <= HELD_WORDED;
    const text = isWorded ? await textOf(session, step, taken) : { title: flake.title, body: '', issue: null };
    if (text.issue === null) taken.push(text.title);
    const failures = [];
    for (const each of withFailures ? [id, ...followers] : [])
      failures.push(...(await listFlakeFailures(context.db, each, at)));
    result.actions.push({ action, reason, ...text, flake: { ...flake, failures } });
  }
  if (held > HELD_WORDED)
    result.notes.push(`Of the ${held} issues that are held back, only the first ${HELD_WORDED} are written out.`);
  for (const { number } of await findOrphans(session)) {
    if (linked.has(number)) continue;
    result.notes.push(
      `${scope.tracker}#${number} is ours, but no stored run shows its flake. A sync reads its jobs' earlier runs.`,
    );
  }
  result.actions.sort((a, b) => Number(a.issue !== null) - Number(b.issue !== null));
  return { ...result, board: await planBoard(session) };
}

async function needsRegrouping({ db }: Context, repo: RepoConfig, repoId: number): Promise<boolean> {
  const scope = { repoId, tracker: trackerKeyOf(repo) };
  return (
    (await isGroupingStale(db, repoId, await groupingRulesOf(db, repo))) ||
    (await loadMergesElsewhere(db, scope)).length > 0
  );
}

/** Runs `work` on the flakes as the configuration now has them. Where that takes a regrouping, it is rolled back. */
async function asConfigured(
  context: Context,
  repo: RepoConfig,
  repoId: number,
  work: (context: Context) => Promise<Plan>,
): Promise<Plan> {
  if (!(await needsRegrouping(context, repo, repoId))) return work(context);
  return rolledBack(context.db, async (db) => {
    const trial = { ...context, db };
    await undoMergesElsewhere(db, { repoId, tracker: trackerKeyOf(repo) });
    await regroupIfStale(trial, repo);
    await judgeDirty(trial, repo.repo);
    return work(trial);
  });
}

const unread = (error: unknown): string =>
  `GitHub could not be read, so this goes by the issues already known: ${describeFailure(error)}`;

/**
 * What a sync would do and why, whatever the mode, from the runs finished by `at`: its steps without the last.
 * It keeps the mirror and what the upstream knows, and changes nothing else.
 */
export async function planRepo(
  context: Context,
  repo: RepoConfig,
  at: Instant = context.now(),
  { withFailures = false } = {},
): Promise<Plan> {
  const repoId = await findRepoId(context.db, repo.repo);
  const notes = context.forge.hasCredentials
    ? []
    : ['There are no GitHub credentials, so this goes by the issues already known.'];
  if (repoId === null) return { repo: repo.repo, notes, actions: [], board: null, notFiled: [] };
  const goOffline = (error: unknown): void => {
    if (!(error instanceof TrackerError)) throw error;
    notes.push(unread(error));
  };
  if (notes.length === 0) await refreshMirror(context, repo).catch(goOffline);
  await searchUpstream(context, repo);

  const result = await asConfigured(context, repo, repoId, async (current) => {
    const judged = await judgementsAt(current, repo.repo, at);
    const attempt = () =>
      planFlakes(openSession(current, repo, { repoId, writer: null, isOnline: notes.length === 0 }), judged, {
        at,
        withFailures,
      });
    return attempt().catch((error: unknown) => {
      goOffline(error);
      return attempt();
    });
  });
  return { ...result, notes: [...notes, ...result.notes] };
}

/** The same from what is stored alone, for a service to answer with. A trial regrouping would hold up its other work. */
export async function planAsStored(context: Context, repo: RepoConfig, at: Instant): Promise<Plan> {
  const repoId = await findRepoId(context.db, repo.repo);
  if (repoId === null) return { repo: repo.repo, notes: [], actions: [], board: null, notFiled: [] };
  if (await needsRegrouping(context, repo, repoId))
    throw new NotReadError(
      `the failures of ${repo.repo} are being grouped anew, after an upgrade, a split or a change of rules`,
    );
  const session = openSession(context, repo, { repoId, writer: null, isOnline: false });
  return planFlakes(session, await judgementsAt(context, repo.repo, at), { at, withFailures: true });
}
