import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { storable } from '../extract/clean-text.js';
import { describeError, InputError } from '../model/errors.js';
import type { Logger } from '../model/log.js';
import type { RunFacts } from '../model/run.js';
import { RateLimitError } from '../model/source.js';
import { HOUR, SECOND } from '../model/time.js';
import { ensureRepo, recordAccess } from '../store/repos.js';
import {
  type Attempt,
  abandonAttempt,
  beginAttempt,
  dropRun,
  type Postponement,
  postponeAttempt,
} from '../store/runs/attempts.js';
import { storeRun } from '../store/runs/store-line.js';
import { isVoid, NOTHING_EXTRACTED, recordOf } from './run-record.js';
import { scopeOf } from './scope.js';

export type IngestResult =
  | { outcome: 'ingested'; repo: string }
  /** `failed`: an attempt went wrong. Otherwise the run's files are still to come. */
  | { outcome: 'later'; delayMs: number; reason: string; failed: boolean; isRateLimited?: true }
  | { outcome: 'abandoned'; reason: string; failed: boolean }
  | { outcome: 'dropped' | 'skipped'; reason: string };

/** With the backoff, these last about seven hours. */
const MAX_ATTEMPTS = 11;
/** A malformed file may be one that is being written, but is unlikely to mend after that. */
const MAX_ATTEMPTS_ON_BAD_CONTENT = 3;
/** A run that was given up for a fault is tried this often, until it is pruned. */
export const RETRY_ABANDONED = 6 * HOUR;
const MAX_REASON_LENGTH = 500;
const OVERTAKEN: IngestResult = { outcome: 'skipped', reason: 'a newer attempt has taken over' };

const backoff = (failedAttempts: number): number => Math.min(SECOND * 4 ** (failedAttempts - 1), 2 * HOUR);

async function postpone(context: Context, attempt: Attempt, next: Postponement): Promise<IngestResult> {
  const dueAt = await postponeAttempt(context.db, attempt, next);
  if (dueAt === null) return OVERTAKEN;
  const delayMs = Math.max(dueAt - context.now(), 0);
  return { outcome: 'later', delayMs, reason: next.reason, failed: next.attempts > 0 };
}

async function abandon(context: Context, attempt: Attempt, reason: string, failed: boolean): Promise<IngestResult> {
  const retryAt = failed ? context.now() + RETRY_ABANDONED : null;
  return (await abandonAttempt(context.db, attempt, reason, retryAt))
    ? { outcome: 'abandoned', reason, failed }
    : OVERTAKEN;
}

async function drop(context: Context, attempt: Attempt, reason: string): Promise<IngestResult> {
  if (attempt.isIngested) await abandonAttempt(context.db, attempt, reason, null);
  else await dropRun(context.db, attempt, scopeOf(context.config));
  return { outcome: 'dropped', reason };
}

/** What is known of a run that is awaited is shown meanwhile, so its repo must say how that was read. */
async function knownOf({ db, now }: Context, facts: RunFacts): Promise<Postponement['known']> {
  const repoId = await ensureRepo(db, facts.repo);
  await recordAccess(db, repoId, facts.access);
  return { ...facts, repoId, startedAt: facts.startedAt && Math.min(facts.startedAt, now()) };
}

async function readAndStore(context: Context, attempt: Attempt, patient: boolean): Promise<IngestResult> {
  const { job, build, bucket, path, hintedAt } = attempt;
  const source = context.sources.find(({ id }) => id === attempt.source);
  if (!source) return drop(context, attempt, 'its source is no longer configured');
  const run = await source.inspect({ job, build, bucket, path }, { now: context.now(), hintedAt, patient });
  if (run.is === 'awaited') {
    const known = run.facts && (await knownOf(context, run.facts));
    return postpone(context, attempt, { reason: run.reason, dueAt: context.now() + run.delayMs, attempts: 0, known });
  }
  if (run.is !== 'ready') {
    return run.is === 'lost' ? abandon(context, attempt, run.reason, false) : drop(context, attempt, run.reason);
  }

  const { facts } = run;
  const rules = findRepo(context.config, facts.repo)?.rules ?? [];
  const extraction = isVoid(facts.result) ? NOTHING_EXTRACTED : await run.extract([]);
  const record = recordOf(facts, extraction, { source: source.id, rules, heardAt: hintedAt, unsampled: false });
  const isStored = await storeRun(context.db, { attempt, run: record, rules });
  return isStored ? { outcome: 'ingested', repo: facts.repo } : OVERTAKEN;
}

async function attemptRun(context: Context, attempt: Attempt, forced: boolean): Promise<IngestResult> {
  if (attempt.failedBefore >= MAX_ATTEMPTS && !attempt.isAbandoned) {
    return abandon(context, attempt, 'reading it failed or ended the process too many times', true);
  }
  try {
    return await readAndStore(context, attempt, !forced);
  } catch (error) {
    if (error instanceof RateLimitError) {
      const next = { reason: error.message, dueAt: context.now() + error.waitMs, attempts: 0 };
      const result = await postpone(context, attempt, next);
      return result.outcome === 'later' ? { ...result, isRateLimited: true } : result;
    }
    // A run that the database refuses is a failed attempt too. If the database is gone, noting that throws.
    const reason = storable(describeError(error), MAX_REASON_LENGTH);
    const attempts = attempt.failedBefore + 1;
    const allowed = error instanceof InputError ? MAX_ATTEMPTS_ON_BAD_CONTENT : MAX_ATTEMPTS;
    if (attempts >= allowed || attempt.isAbandoned) return abandon(context, attempt, reason, true);
    return postpone(context, attempt, { reason, attempts, dueAt: context.now() + backoff(attempts) });
  }
}

function levelOf(result: IngestResult): keyof Logger {
  if (result.outcome === 'ingested' || result.outcome === 'dropped') return 'info';
  return result.outcome === 'abandoned' || (result.outcome === 'later' && result.failed) ? 'warn' : 'debug';
}

/**
 * Reads a run that is due and stores its results, or notes when to try again. Throws only if the database fails.
 * `forced` is for commands: it reads the run although it is not due, or another process may be reading it.
 */
export async function ingestRun(context: Context, runId: number, { forced = false } = {}): Promise<IngestResult> {
  const attempt = await beginAttempt(context.db, runId, context.now(), forced);
  if (!attempt) return { outcome: 'skipped', reason: 'it is done, not due, or being read' };
  const result = await attemptRun(context, attempt, forced);
  const { outcome, ...fields } = result;
  const event = outcome === 'later' ? 'run postponed' : `run ${outcome}`;
  // A command reports for itself.
  context.log[forced ? 'debug' : levelOf(result)](event, { job: attempt.job, build: attempt.build, ...fields });
  return result;
}
