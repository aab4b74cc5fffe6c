import { type RepoConfig, trackerOf } from '../config/config.js';
import type { Context } from '../context.js';
import { GitHub } from '../github/client.js';
import { hasCredentials } from '../github/credentials.js';
import { GitHubError } from '../github/errors.js';
import type { Change } from '../issues/actions.js';
import { applyCaps } from '../issues/caps.js';
import { decide } from '../issues/lifecycle.js';
import type { FlakeKind } from '../model/flake.js';
import type { IssueText } from '../model/issue.js';
import type { Judgement, Verdict } from '../model/judgement.js';
import type { Instant } from '../model/time.js';
import { findRepoId } from '../store/repos.js';
import { findTracker } from '../store/tracker/lease.js';
import { type JudgedFlake, judgementsAt } from './judge.js';
import { type Candidate, capUsage } from './tracker/filing.js';
import { Ledger } from './tracker/ledger.js';
import { listChanges } from './tracker/listing.js';
import { isOnline, type Pass } from './tracker/pass.js';
import { describeFailure } from './tracker/setbacks.js';
import { type Regrouping, situationOf, survey } from './tracker/survey.js';
import { reportOf, wordChange, wordNewIssue } from './tracker/wording.js';

export type PlannedFlake = { id: string; kind: FlakeKind; title: string; verdict: Verdict; judgement: Judgement };

export type PlannedAction = IssueText & {
  action: 'open' | 'hold' | Change['action'] | Regrouping['action'];
  reason: string;
  /** The issue that it changes, if that exists. */
  issue: number | null;
  flake: PlannedFlake;
};

export type Plan = {
  repo: string;
  /** What the plan could not take into account. */
  notes: string[];
  /** New issues first, worst first. */
  actions: PlannedAction[];
  /** The flakes that call for no action, whether or not they have an issue. */
  notFiled: { flake: PlannedFlake; reason: string }[];
};

function plannedFlake({ id, kind, title, judgement }: JudgedFlake): PlannedFlake {
  return { id, kind, title, verdict: judgement.verdict, judgement };
}

/** Runs `work`. If GitHub fails, says so and runs it again without GitHub, as the rest of the plan then does too. */
async function withFallback<Result>(pass: Pass, notes: string[], work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof GitHubError)) throw error;
    notes.push(`GitHub could not be read, so this goes by the issues already known: ${describeFailure(error)}`);
    pass.github = null;
    return work();
  }
}

async function planOpenings(
  pass: Pass,
  candidates: (Candidate & { flake: PlannedFlake })[],
  notes: string[],
): Promise<PlannedAction[]> {
  const actions: PlannedAction[] = [];
  for (const { candidate, action, reason } of applyCaps(candidates, await capUsage(pass), pass.repo.issues)) {
    const { dossier, opening, flake } = candidate;
    const report = await reportOf(pass, dossier);
    const planned = actions.map(({ title }) => title);
    const { title, body } = await withFallback(pass, notes, () => wordNewIssue(pass, report, opening, planned));
    actions.push({ action, reason: action === 'open' ? opening.reason : reason, title, body, issue: null, flake });
  }
  return actions;
}

async function planFlakes(pass: Pass, judged: JudgedFlake[], at: Instant, plan: Plan): Promise<void> {
  const candidates: (Candidate & { flake: PlannedFlake })[] = [];
  for (const dossier of await pass.ledger.dossiers(judged)) {
    const flake = plannedFlake(dossier);
    const { regrouping, failure } = await withFallback(pass, plan.notes, () => survey(pass, dossier, at));
    if (failure) plan.notes.push(`Flake ${flake.id} waits for a look-up that failed: ${describeFailure(failure)}`);
    if (regrouping) {
      plan.actions.push({ ...regrouping, title: flake.title, body: '', flake });
      continue;
    }
    const decision = decide(situationOf(pass, dossier, at));
    const { action, reason } = decision;
    if (action === 'none') plan.notFiled.push({ flake, reason });
    else if (action === 'open') candidates.push({ dossier, judgement: dossier.judgement, opening: decision, flake });
    else {
      const { title, body } = await wordChange(pass, await reportOf(pass, dossier), decision);
      plan.actions.push({ action, reason, title: title || flake.title, body, issue: decision.issue.number, flake });
    }
  }
  plan.actions.unshift(...(await planOpenings(pass, candidates, plan.notes)));
}

/** What would be done on GitHub and why, whatever the mode, from the runs finished by `at`. Changes nothing. */
export async function planRepo(context: Context, repo: RepoConfig, at: Instant = context.now()): Promise<Plan> {
  const { db, env, now } = context;
  const plan: Plan = { repo: repo.repo, notes: [], actions: [], notFiled: [] };
  const github = hasCredentials(env) ? new GitHub(env, trackerOf(repo), now) : null;
  if (!github) plan.notes.push('There are no GitHub credentials, so this goes by the issues already known.');
  const repoId = await findRepoId(db, repo.repo);
  if (repoId === null) return plan;

  const tracker = trackerOf(repo).toLowerCase();
  const ledger = new Ledger(db, { repoId, tracker }, { row: await findTracker(db, tracker), dry: true });
  const pass: Pass = { context, repo, ledger, github, checkpoint: async () => {} };
  await withFallback(pass, plan.notes, async () => (isOnline(pass) ? listChanges(pass) : undefined));
  await planFlakes(pass, await judgementsAt(context, repo.repo, at), at, plan);
  return plan;
}
