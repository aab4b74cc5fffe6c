import type { Instant } from './time.js';

/** What was seen of a job. Outside `since` and `until`, the lack of a failure says nothing. */
export type JobWatch = {
  source: string;
  job: string;
  /** Whether the configuration has it polled. A job that only events bring in is not, and is never watched. */
  configured: boolean;
  /** The latest span in which every run that started was found and read. Both are null if there is none. */
  since: Instant | null;
  until: Instant | null;
  /** The start of its latest ingested run. */
  lastRunAt: Instant | null;
};
