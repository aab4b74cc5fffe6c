import type { RunRef, RunResult, RunType } from './run.js';
import type { Instant } from './time.js';

/** What was seen of a job. Outside `since` and `until`, the lack of a failure says nothing. */
export type JobWatch = {
  source: string;
  job: string;
  /** The feed that lists it, if that has another name. A bundle of that feed may hold a run of it. */
  feed?: string | null;
  /** Whether the configuration has it polled. A job that only events bring in is not, and is never watched. */
  configured: boolean;
  /** The latest span in which every run that started was found and read. Both are null if there is none. */
  since: Instant | null;
  until: Instant | null;
  /** All its runs that started by then have been found, if not read. Null if it was never listed. */
  listedUntil: Instant | null;
  /** Since when a listing has been asked for and has not succeeded. */
  owedSince?: Instant | null;
  /** The start of its latest ingested run. */
  lastRunAt: Instant | null;
};

/**
 * How much of a run we know. `partial`: it is red, and a file was refused or cut off. `unread`: it may have ended
 * either way. `lost`: it never finished, or its files are gone.
 */
export type Knowledge = 'read' | 'partial' | 'unread' | 'running' | 'lost';

/** A run in any state. Of one that was not read, all but its address may be unknown, and `startedAt` is an estimate. */
export type RecordedRun = Omit<RunRef, 'type' | 'finishedAt'> & {
  knowledge: Knowledge;
  type: RunType | null;
  /** A presubmit's PR, which its place in the bucket may tell before its `pulls` are known. */
  pr: number | null;
  result: RunResult | null;
  finishedAt: Instant | null;
  rerunCommand: string | null;
};
