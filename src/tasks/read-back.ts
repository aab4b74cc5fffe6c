import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { nextReadBack } from '../judge/read-back.js';
import { describeError } from '../model/errors.js';
import { sourceOf } from '../model/source.js';
import { DAY } from '../model/time.js';
import { loadUnknownOnsets } from '../store/flakes/unknown-onsets.js';
import { findRepoId } from '../store/repos.js';
import type { OwedRun } from '../store/runs/pending.js';
import { owedRunsSince } from './poll.js';

/**
 * Flakes that were all broken when a job's record began share no change, so each would get an issue. This lists such jobs
 * one step further back, and returns the runs that are then to be read and judged, before it is called again.
 */
export async function readFurtherBack(context: Context, { repo }: RepoConfig): Promise<OwedRun[]> {
  const { db, config, sources, log, now } = context;
  const repoId = await findRepoId(db, repo);
  const owed: OwedRun[] = [];
  for (const record of repoId === null ? [] : await loadUnknownOnsets(db, repoId)) {
    const since = nextReadBack(record, now() - config.retention_days * DAY);
    if (since === null) continue;
    try {
      owed.push(...(await owedRunsSince(context, sourceOf(sources, record), record.feed, since)));
    } catch (error) {
      log.warn('earlier runs not listed', { job: record.job, error: describeError(error) });
    }
  }
  return owed;
}
