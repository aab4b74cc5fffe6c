import { sql } from 'drizzle-orm';
import type { Pull, RunType } from '../../model/run.js';
import type { Instant } from '../../model/time.js';
import { runs } from '../schema/runs.js';

/** Selects an ingested run as a `RunRef`. Ingesting fills the columns that are null before. */
export const runRefColumns = {
  id: runs.id,
  source: runs.source,
  job: runs.job,
  build: runs.build,
  bucket: runs.bucket,
  path: runs.path,
  type: sql<RunType>`${runs.type}`,
  startedAt: runs.startedAt,
  finishedAt: sql`${runs.finishedAt}`.mapWith((value: string): Instant => new Date(value).getTime()),
  branch: runs.branch,
  base: runs.base,
  pulls: runs.pulls,
};

export function headsKey(pulls: readonly Pull[]): string | null {
  const heads = pulls.map(({ number, sha }) => `${number}:${sha}`);
  return heads.length > 0 ? heads.sort().join() : null;
}

/** A presubmit's PR. */
export function pullOf({ type, pulls }: { type: RunType; pulls: readonly Pull[] }): number | null {
  return type === 'presubmit' ? (pulls[0]?.number ?? null) : null;
}
