import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { storable } from '../extract/clean-text.js';
import { describeError, InputError } from '../model/errors.js';
import type { Logger } from '../model/log.js';
import type { RunFacts, RunRecord } from '../model/run.js';
import { RateLimitError } from '../model/source.js';
import { HOUR, SECOND } from '../model/time.js';
import { ensureRepo, recordAccess } from '../store/repos.js';
import {
  type Attempt,
  abandonAttempt,
  beginAttempt,
  dropRun,
  notePlace,
  type Postponement,
  postponeAttempt,
  repoOfJob,
} from '../store/runs/attempts.js';
import { deferRuns, type OwedRun } from '../store/runs/pending.js';
import { storeRun } from '../store/runs/store-line.js';
import { groupingRulesOf } from '../views/splits.js';
import { expandBundle } from './poll.js';
import { isVoid, NOTHING_EXTRACTED, plausible, recordOf } from './run-record.js';
import { reportsToSpare, runsToReadAgain } from './sampling.js';
import { scopeOf } from './scope.js';

export type IngestResult =
  /** `followUps`: runs that this one has made due again. */
  | { outcome: 'ingested'; repo: string; followUps: number[] }
  /** It was a bundle, and `runs` are those of its runs that are still to be read. */
  | { outcome: 'expanded'; runs: OwedRun[] }
  /** `failed`: an attempt went wrong. Otherwise the run's files are still to come. */
  | { outcome: 'later'; delayMs: number; reason: string; failed: boolean; isRateLimited?: true }
  | { outcome: 'abandoned'; reason: string; failed: boolean }
  /** `formerRepo`: its job used to test this configured repo, which may have been renamed. */
  | { outcome: 'dropped'; reason: string; formerRepo: string | null }
  | { outcome: 'skipped'; reason: string };

type IngestOptions = {
  /** For commands: the run is read although it is not due, or another process may be reading it. */
  forced?: boolean;
  /** Limits how many runs are read at once. A run that waits to be stored takes up no turn. */
  inTurn?: <Result>(read: () => Promise<Result>) => Promise<Result>;
};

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

async function drop(context: Context, attempt: Attempt, reason: string, otherRepo?: string): Promise<IngestResult> {
  if (attempt.stored) await abandonAttempt(context.db, attempt, reason, null);
  else await dropRun(context.db, attempt, scopeOf(context.config));
  const former = otherRepo ? await repoOfJob(context.db, attempt) : null;
  return { outcome: 'dropped', reason, formerRepo: (former && findRepo(context.config, former)?.repo) || null };
}

/** What is known of a run that is awaited is shown meanwhile, so its repo must say how that was read. */
async function knownOf({ db, now }: Context, facts: RunFacts): Promise<RunFacts & { repoId: number }> {
  const repoId = await ensureRepo(db, facts.repo);
  await recordAccess(db, repoId, facts.access);
  return {
    ...facts,
    repoId,
    startedAt: plausible(facts.startedAt, now()),
    finishedAt: facts.result && (plausible(facts.finishedAt, now()) ?? now()),
  };
}

/** Files expire, and a run that is read again must not lose by that. */
function isPoorer(record: RunRecord, { stored }: Attempt): boolean {
  if (!stored || isVoid(record.result)) return false;
  const hasLostTests = stored.namesTests && record.executed.length === 0;
  return record.fileCount < stored.fileCount || hasLostTests || (record.incomplete && !stored.incomplete);
}

/** The run's record, or else how the attempt has ended. */
async function readRun(context: Context, attempt: Attempt, patient: boolean): Promise<RunRecord | IngestResult> {
  const { job, build, bucket, path, hintedAt, startedAt, runId } = attempt;
  const source = context.sources.find(({ id }) => id === attempt.source);
  if (!source) return drop(context, attempt, 'its source is no longer configured');
  const request = { now: context.now(), hintedAt, patient, awaitedSince: attempt.isAwaited ? startedAt : undefined };
  const address = { job, build, bucket, path };
  const run = await source.inspect(address, request).catch(async (error: unknown) => {
    const place = error instanceof RateLimitError ? null : await source.locate(address).catch(() => null);
    if (place) await notePlace(context.db, attempt, place);
    throw error;
  });
  if (run.is === 'bundle') return { outcome: 'expanded', runs: await expandBundle(context, attempt, run.runs) };
  if (run.is === 'awaited') {
    const known = run.facts && (await knownOf(context, run.facts));
    return postpone(context, attempt, { reason: run.reason, dueAt: context.now() + run.delayMs, attempts: 0, known });
  }
  if (run.is !== 'ready') {
    return run.is === 'lost'
      ? abandon(context, attempt, run.reason, false)
      : drop(context, attempt, run.reason, run.repo);
  }

  const { facts } = run;
  const rules = findRepo(context.config, facts.repo)?.rules ?? [];
  const spared = attempt.stored ? [] : await reportsToSpare(context, runId, run);
  const extraction = isVoid(facts.result)
    ? NOTHING_EXTRACTED
    : await run.extract(spared).catch(async (error: unknown) => {
        await notePlace(context.db, attempt, await knownOf(context, facts));
        throw error;
      });
  const reading = { source: source.id, unsampled: spared.length > 0, fileCount: run.fileCount ?? 0 };
  const record = recordOf(facts, extraction, { ...reading, rules, estimate: startedAt, now: context.now() });
  return isPoorer(record, attempt)
    ? abandon(context, attempt, 'some of its files are gone, so what was stored of it is kept', false)
    : record;
}

async function keepRun(context: Context, attempt: Attempt, run: RunRecord): Promise<IngestResult> {
  const repo = findRepo(context.config, run.repo);
  const rules = repo && run.failures.length > 0 ? await groupingRulesOf(context.db, repo) : [];
  if (!(await storeRun(context.db, { attempt, run, rules }))) return OVERTAKEN;
  return { outcome: 'ingested', repo: run.repo, followUps: await runsToReadAgain(context, attempt.runId, run) };
}

async function attemptRun(context: Context, attempt: Attempt, options: IngestOptions): Promise<IngestResult> {
  const { forced = false, inTurn = (read) => read() } = options;
  if (attempt.failedBefore >= MAX_ATTEMPTS && !attempt.isAbandoned) {
    return abandon(context, attempt, 'reading it failed or ended the process too many times', true);
  }
  try {
    const read = await inTurn(() => readRun(context, attempt, !forced));
    return 'outcome' in read ? read : await keepRun(context, attempt, read);
  } catch (error) {
    if (error instanceof RateLimitError) {
      const next = { reason: error.message, dueAt: context.now() + error.waitMs, attempts: 0 };
      const result = await postpone(context, attempt, next);
      await deferRuns(context.db, attempt.source, context.now(), next.dueAt);
      return result.outcome === 'later' ? { ...result, isRateLimited: true } : result;
    }
    // A run that the database refuses is a failed attempt too. If the database is gone, noting that throws.
    const reason = storable(describeError(error), MAX_REASON_LENGTH);
    const attempts = attempt.failedBefore + 1;
    const onBadContent = forced ? 1 : MAX_ATTEMPTS_ON_BAD_CONTENT;
    const allowed = error instanceof InputError ? onBadContent : MAX_ATTEMPTS;
    if (attempts >= allowed || attempt.isAbandoned) return abandon(context, attempt, reason, true);
    return postpone(context, attempt, { reason, attempts, dueAt: context.now() + backoff(attempts) });
  }
}

function levelOf(result: IngestResult): keyof Logger {
  if (result.outcome === 'dropped') return result.formerRepo ? 'warn' : 'info';
  if (result.outcome === 'ingested') return 'info';
  return result.outcome === 'abandoned' || (result.outcome === 'later' && result.failed) ? 'warn' : 'debug';
}

/** Reads a run that is due and stores its results, or notes when to try again. Throws only if the database fails. */
export async function ingestRun(context: Context, runId: number, options: IngestOptions = {}): Promise<IngestResult> {
  const { forced = false } = options;
  const attempt = await beginAttempt(context.db, runId, context.now(), forced);
  if (!attempt) return { outcome: 'skipped', reason: 'it is done, not due, or being read' };
  const result = await attemptRun(context, attempt, options);
  const { outcome, ...fields } = result;
  const event = outcome === 'later' ? 'run postponed' : `run ${outcome}`;
  // A command reports for itself.
  context.log[forced ? 'debug' : levelOf(result)](event, { job: attempt.job, build: attempt.build, ...fields });
  return result;
}
