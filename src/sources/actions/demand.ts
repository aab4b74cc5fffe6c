import { WINDOW } from '../../model/thresholds.js';
import { DAY, HOUR, type Instant } from '../../model/time.js';
import { executedJobs } from './jobs.js';
import type { Job, WorkflowRun } from './shapes.js';
import { tellsWhatItTests } from './tested-code.js';

/** Its jobs, and its PR. */
const REQUESTS_A_RUN = 2;

/** The requests that reading one run takes: a log for each job and, where jobs upload, their list and a zip for each. */
export function requestsForRun(jobs: Job[]): number {
  const executed = executedJobs(jobs);
  const uploading = executed.filter(({ uploads }) => uploads.length > 0).length;
  return REQUESTS_A_RUN + executed.length + uploading + Math.sign(uploading);
}

/** How many runs a workflow has in an hour, going by the first page of its list. */
export function runsAnHour({ runs, isAll }: { runs: WorkflowRun[]; isAll: boolean }, now: Instant): number {
  const oldest = Math.min(...runs.map(({ createdAt }) => createdAt));
  // A workflow that is new has not shown its pace in less than a day.
  const span = Math.min(Math.max(now - oldest, isAll ? DAY : HOUR), WINDOW);
  return (runs.filter((run) => tellsWhatItTests(run) && run.createdAt >= now - span).length * HOUR) / span;
}
