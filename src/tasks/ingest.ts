import type { Context } from '../context.js';
import { storable } from '../extract/clean-text.js';
import { describeError, InputError } from '../model/errors.js';
import type { Logger } from '../model/log.js';
import { HOUR, SECOND } from '../model/time.js';
import { inspectRun } from '../sources/prow/inspect-run.js';
import { extractRun } from '../sources/prow/read-run.js';
import { readinessOf } from '../sources/prow/readiness.js';
import { isVoid, NOTHING_EXTRACTED, recordOf } from '../sources/prow/run-record.js';
import { bucketNameFor, ownerOf, scopeOf } from '../sources/prow/site.js';
import {
  type Attempt,
  abandonAttempt,
  beginAttempt,
  dropRun,
  type Postponement,
  postponeAttempt,
} from '../store/runs/attempts.js';
import { storeRun } from '../store/runs/store-line.js';

export type IngestResult =
  | { outcome: 'ingested'; repo: string }
  /** `failed`: an attempt went wrong. Otherwise the run's files are still to come. */
  | { outcome: 'later'; delayMs: number; reason: string; failed: boolean }
  | { outcome: 'abandoned'; reason: string; failed: boolean }
  | { outcome: 'dropped' | 'skipped'; reason: string };

/** With the backoff, these last about seven hours. */
const MAX_ATTEMPTS = 11;
/** A malformed file may be one that is being written, but is unlikely to mend after that. */
const MAX_ATTEMPTS_ON_BAD_CONTENT = 3;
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
  return (await abandonAttempt(context.db, attempt, reason)) ? { outcome: 'abandoned', reason, failed } : OVERTAKEN;
}

async function drop(context: Context, attempt: Attempt, repo: string | null): Promise<IngestResult> {
  const reason = repo ? `${repo} is not a configured repo` : 'the run names no repo, and no repo lists its job';
  if (attempt.isIngested) await abandonAttempt(context.db, attempt, reason);
  else await dropRun(context.db, attempt, scopeOf(context.config));
  return { outcome: 'dropped', reason };
}

async function readAndStore(context: Context, attempt: Attempt, patient: boolean): Promise<IngestResult> {
  const { config, bucket, db } = context;
  const { job, build, path, hintedAt } = attempt;
  const run = await inspectRun(bucket, { job, build, bucket: attempt.bucket, path }, config.prow.path_prefix);
  if (run) run.facts.bucket = bucketNameFor(config, run.facts.originalBucket ?? run.facts.bucket);
  // Another repo's run is not worth waiting for.
  if (run?.facts.repo && !ownerOf(config, run.facts)) return drop(context, attempt, run.facts.repo);

  const readiness = readinessOf(run, { now: context.now(), hintedAt, patient });
  if (readiness.is === 'lost') return abandon(context, attempt, readiness.reason, false);
  if (readiness.is === 'awaited') {
    const { reason, delayMs } = readiness;
    return postpone(context, attempt, { reason, dueAt: context.now() + delayMs, attempts: 0, known: run?.facts });
  }

  const { facts } = readiness.run;
  const owner = ownerOf(config, facts);
  if (!owner) return drop(context, attempt, null);
  const extraction = isVoid(facts.result) ? NOTHING_EXTRACTED : await extractRun(bucket, readiness.run);
  const stored = await storeRun(db, {
    attempt,
    run: recordOf(facts, owner, extraction, hintedAt),
    rules: owner.repo.rules,
  });
  return stored ? { outcome: 'ingested', repo: owner.repo.repo } : OVERTAKEN;
}

async function attemptRun(context: Context, attempt: Attempt, forced: boolean): Promise<IngestResult> {
  if (attempt.failedBefore >= MAX_ATTEMPTS) {
    return abandon(context, attempt, 'reading it failed or ended the process too many times', true);
  }
  try {
    return await readAndStore(context, attempt, !forced);
  } catch (error) {
    // A run that the database refuses is a failed attempt too. If the database is gone, noting that throws.
    const reason = storable(describeError(error), MAX_REASON_LENGTH);
    const attempts = attempt.failedBefore + 1;
    const allowed = error instanceof InputError ? MAX_ATTEMPTS_ON_BAD_CONTENT : MAX_ATTEMPTS;
    if (attempts >= allowed) return abandon(context, attempt, reason, true);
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
