import { type SQL, sql } from 'drizzle-orm';
import type { Pull, RunType } from '../../model/run.js';
import type { Instant } from '../../model/time.js';
import type { Knowledge } from '../../model/watch.js';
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

/** The `Knowledge` of a row of `runs`. One that is awaited is running only if its own files said so. */
export const KNOWLEDGE = sql<Knowledge>`case
  when state = 'ingested' then case when incomplete and result <> 'success' then 'partial' else 'read' end
  when state = 'abandoned' then case when due_at is null then 'lost' else 'unread' end
  when attempts = 0 and reason is not null and type is not null and finished_at is null then 'running'
  else 'unread' end`;

export const recordedRunColumns = {
  ...runRefColumns,
  type: runs.type,
  finishedAt: runs.finishedAt,
  pr: runs.pr,
  result: runs.result,
  rerunCommand: runs.rerunCommand,
  knowledge: KNOWLEDGE,
};

/** `authorOf` for one element of a run's `pulls`. Null if there is none. */
export const authorIn = (pull: SQL): SQL =>
  sql`coalesce(case when ${pull} -> 'canPush' is null then ${pull} ->> 'author' end, '#' || (${pull} ->> 'number'))`;

export function headsKey(pulls: readonly Pull[]): string | null {
  const heads = pulls.map(({ number, sha }) => `${number}:${sha}`);
  return heads.length > 0 ? heads.sort().join() : null;
}

/** A presubmit's PR. */
export function pullOf({ type, pulls }: { type: RunType; pulls: readonly Pull[] }): number | null {
  return type === 'presubmit' ? (pulls[0]?.number ?? null) : null;
}
