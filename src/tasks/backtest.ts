import type { AuditedFlake } from '../advice/audit.js';
import { type Backtest, backtestDocument, buildBacktest, CAVEATS, type Replayed } from '../advice/backtest.js';
import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { whyNotFiled } from '../issues/eligibility.js';
import { NotReadError } from '../model/errors.js';
import type { Judgement } from '../model/judgement.js';
import type { Instant } from '../model/time.js';
import { codeOf } from '../model/witness.js';
import { firstRunAt, momentsOf, recurringFlakeIds } from '../store/queries/replay.js';
import { casesOf, flakeIssuesOf } from '../views/flake-issues.js';
import type { Printed, Repo } from '../views/repo.js';
import { printed, resolveRepo } from '../views/repo.js';
import { judgementAt } from './judge.js';
import { keptReplays } from './replays.js';
import { findLeads } from './together.js';

/** Each moment of each flake is judged afresh, and anyone who may read can ask. */
const MAX_FLAKES = 300;
const MAX_MOMENTS = 40;

type Opening = { at: Instant; judgement: Judgement };

/** The first moment at which the flake deserved an issue, or else why it did not at the last. */
async function firstOpening(context: Context, repo: RepoConfig, flake: AuditedFlake): Promise<Opening | string> {
  let reason = flake.summary;
  const moments = await momentsOf(context.db, flake.id, MAX_MOMENTS);
  // Its test may reach merged code, or the sweep may come round, after its last failure.
  for (const at of [...moments, Math.max(context.now(), ...moments)]) {
    context.signal?.throwIfAborted();
    const judgement = await judgementAt(context, flake.id, at);
    const why = judgement && whyNotFiled(judgement, repo.issues, at);
    if (judgement && why === null) return { at, judgement };
    if (why && judgement.verdict !== 'resolved') reason = why;
  }
  return reason;
}

const codesOf = ({ occurrences }: Pick<Judgement, 'occurrences'>): (string | null)[] =>
  occurrences.map(({ run }) => codeOf(run));

/** A flake that, when its turn came, had failed together with one that had an issue by then, shares that issue. */
async function replay(context: Context, repo: RepoConfig, repoId: number, flakes: AuditedFlake[]): Promise<Replayed[]> {
  const replayed: Replayed[] = [];
  const openings: (AuditedFlake & { opening: Opening })[] = [];
  for (const flake of flakes) {
    const opening = await firstOpening(context, repo, flake);
    const { id, title, firstSeen } = flake;
    if (typeof opening === 'string') replayed.push({ id, title, firstSeen, openedAt: null, reason: opening });
    else openings.push({ ...flake, opening });
  }
  openings.sort((a, b) => a.opening.at - b.opening.at || a.firstSeen - b.firstSeen);
  const leads: typeof openings = [];
  for (const flake of openings) {
    context.signal?.throwIfAborted();
    const { id, title, opening } = flake;
    const codes = new Set(codesOf(opening.judgement));
    const near = leads.filter((lead) =>
      [lead, lead.opening.judgement].flatMap(codesOf).some((code) => codes.has(code)),
    );
    const contenders = [
      ...near.map((lead) => ({ id: lead.id, judgement: lead.opening.judgement, hasIssue: true })),
      { id, judgement: opening.judgement, hasIssue: false },
    ];
    const lead = (await findLeads(context.db, repoId, contenders, opening.at)).get(id) ?? null;
    if (lead === null) leads.push(flake);
    replayed.push({ id, title, firstSeen: flake.firstSeen, openedAt: opening.at, lead });
  }
  return replayed;
}

async function replayHistory(context: Context, repo: Repo): Promise<Printed<Backtest>> {
  const { db } = context;
  const since = await firstRunAt(db, repo.id);
  if (since === null) throw new NotReadError(`no run of ${repo.name} has been read yet`);
  const { found, cite } = await flakeIssuesOf(context, repo, since);
  const recurring = await recurringFlakeIds(db, repo.id, Math.min(repo.settings.issues.min_failures, 2));
  const theirs = found.filter(({ issue }) => issue.openedFor === null);
  const { cases, flakes } = await casesOf(context, theirs, recurring.slice(0, MAX_FLAKES));
  const wanted = new Set([
    ...recurring.slice(0, MAX_FLAKES),
    ...cases.flatMap(({ covered }) => covered.map(({ id }) => id)),
  ]);
  const replayed = await replay(
    context,
    repo.settings,
    repo.id,
    flakes.filter(({ id }) => wanted.has(id)),
  );
  const left = recurring.filter((id) => !wanted.has(id)).length;
  const caveats = [...CAVEATS, ...(left > 0 ? [`The ${left} flakes that failed least often were not replayed.`] : [])];
  const result = buildBacktest({ repo: repo.name, since, until: context.now(), caveats, cases, replayed, cite });
  return printed(context, result, backtestDocument);
}

const backtests = keptReplays<Printed<Backtest>>();

/** What the bot would have filed over the stored history, beside what people did. Changes nothing. */
export async function backtest(context: Context, repoName: string | undefined): Promise<Printed<Backtest>> {
  const repo = await resolveRepo(context, repoName);
  return backtests(context, repo.settings, '', () => replayHistory(context, repo));
}
