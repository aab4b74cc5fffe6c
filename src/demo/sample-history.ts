import { stringify } from 'yaml';
import { HOUR, type Instant } from '../model/time.js';
import { NAME, PROW_URL, REPO } from './project.js';
import { type BucketFile, prowFiles } from './prow-files.js';
import { plannedRuns } from './schedule.js';

export type SampleRun = { url: string; objects: BucketFile[] };

export type SampleHistory = { configText: (bucketUrl: string) => string; runs: SampleRun[] };

function configText(bucketUrl: string): string {
  return stringify({
    prow: { url: PROW_URL, bucket: bucketUrl },
    repos: [{ repo: REPO, jobs: [`pull-${NAME}-*`, `periodic-${NAME}-*`], issues: { max_per_day: 10 } }],
  });
}

/** Two weeks of an invented repo's CI that end at `now`, oldest run first. What happens in them never varies. */
export function sampleHistory(now: Instant): SampleHistory {
  const runs = plannedRuns().map((run) => prowFiles(run, Math.round(now - run.hoursAgo * HOUR)));
  return { configText, runs };
}
