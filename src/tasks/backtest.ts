import { type Case, caseOf, type Suspected } from '../advice/audit.js';
import { type Backtest, buildBacktest, CAVEATS, type Replayed, renderBacktest } from '../advice/backtest.js';
import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { whyNotFiled } from '../issues/eligibility.js';
import { NotReadError } from '../model/errors.js';
import type { Judgement } from '../model/judgement.js';
import type { Instant } from '../model/time.js';
import { codeOf } from '../model/witness.js';
import { flakesOfTests, suspectedAmong } from '../store/queries/audit.js';
import { firstRunAt, momentsOf, recurringFlakeIds } from '../store/queries/replay.js';
import { askedRepo, idOfRead, textOptions } from '../views/asked.js';
import { flakeIssuesOf } from '../views/flake-issues.js';
import { judgementAt } from './judge.js';
import { findLeads } from './together.js';

/** Each moment of each flake is judged afresh, and anyone who may read can ask. */
const MAX_FLAKES = 300;
const MAX_MOMENTS = 40;

type Opening = { at: Instant; judgement: Judgement };

/** The first moment at which the flake deserved an issue, or else why it did not at the last. */
async function firstOpening(context: Context, repo: RepoConfig, flake: Suspected): Promise<Opening | string> {
  let reason = flake.judgement.summary;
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

const codesOf = ({ occurrences }: Judgement): (string | null)[] => occurrences.map(({ run }) => codeOf(run));

/** A flake that, when its turn came, had failed together with one that had an issue by then, shares that issue. */
async function replay(context: Context, repo: RepoConfig, repoId: number, flakes: Suspected[]): Promise<Replayed[]> {
  const replayed: Replayed[] = [];
  const openings: (Suspected & { opening: Opening })[] = [];
  for (const flake of flakes) {
    const opening = await firstOpening(context, repo, flake);
    const { id, title, judgement } = flake;
    if (typeof opening === 'string')
      replayed.push({ id, title, firstSeen: judgement.firstSeen, openedAt: null, reason: opening });
    else openings.push({ ...flake, opening });
  }
  openings.sort((a, b) => a.opening.at - b.opening.at || a.judgement.firstSeen - b.judgement.firstSeen);
  const leads: typeof openings = [];
  for (const flake of openings) {
    const { id, title, opening } = flake;
    const codes = new Set(codesOf(opening.judgement));
    const near = leads.filter((lead) =>
      [lead.judgement, lead.opening.judgement].flatMap(codesOf).some((code) => codes.has(code)),
    );
    const contenders = [
      ...near.map((lead) => ({ id: lead.id, judgement: lead.opening.judgement, hasIssue: true })),
      { id, judgement: opening.judgement, hasIssue: false },
    ];
    const lead = (await findLeads(context.db, repoId, contenders, opening.at)).get(id) ?? null;
    if (lead === null) leads.push(flake);
    replayed.push({ id, title, firstSeen: flake.judgement.firstSeen, openedAt: opening.at, lead });
  }
  return replayed;
}

/** What the bot would have filed over the stored history, beside what people did. Changes nothing. */
export async function backtest(
  context: Context,
  repoName: string | undefined,
): Promise<Backtest & { markdown: string }> {
  const { db } = context;
  const repo = askedRepo(context.config, repoName);
  const repoId = await idOfRead(context, repo);
  const since = await firstRunAt(db, repoId);
  if (since === null) throw new NotReadError(`no run of ${repo.repo} has been read yet`);
  const { found, cite } = await flakeIssuesOf(context, repo, since);
  const theirs = found.filter(({ issue }) => issue.openedFor === null);

  const recurring = await recurringFlakeIds(db, repoId, Math.min(repo.issues.min_failures, 2));
  const named = await flakesOfTests(
    db,
    theirs.flatMap(({ tests }) => tests.map(({ id }) => id)),
  );
  const candidates = await suspectedAmong(db, [
    ...recurring.slice(0, MAX_FLAKES),
    ...named,
    ...theirs.flatMap(({ linked }) => linked),
  ]);
  const cases: Case[] = theirs.map(({ linked, ...each }) => caseOf(each, linked, candidates));
  const wanted = new Set([
    ...recurring.slice(0, MAX_FLAKES),
    ...cases.flatMap(({ covered }) => covered.map(({ id }) => id)),
  ]);
  const replayed = await replay(
    context,
    repo,
    repoId,
    candidates.filter(({ id }) => wanted.has(id)),
  );

  const left = recurring.filter((id) => !wanted.has(id)).length;
  const caveats = [...CAVEATS, ...(left > 0 ? [`The ${left} flakes that failed least often were not replayed.`] : [])];
  const result = buildBacktest({ repo: repo.repo, since, until: context.now(), caveats, cases, replayed, cite });
  return { ...result, markdown: renderBacktest(result, textOptions(context, repo)) };
}
