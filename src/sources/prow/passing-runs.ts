import { InputError } from '../../model/errors.js';
import type { RunAddress } from '../../model/run.js';
import { DAY, type Instant } from '../../model/time.js';
import type { Bucket } from './bucket.js';
import type { ProwFacts } from './facts.js';
import { inspectRun } from './inspect-run.js';
import { jobRoots, parseRunPath } from './layout.js';
import { listRunsSince } from './listing.js';

/** Each costs a listing and a few small files. */
const MAX_INSPECTED = 20;
const LOOK_BACK = 7 * DAY;

/** Green runs of a failed run's job, without a database: from its PR's retests, and from the runs just before and after it. */
export async function passingRunsNear(
  bucket: Bucket,
  failed: RunAddress & { startedAt: Instant },
  wanted: number,
): Promise<ProwFacts[]> {
  const { job, build, path, startedAt } = failed;
  const { kind } = parseRunPath(path) ?? {};
  const parent = path.slice(0, -`${job}/${build}`.length);
  const [links = ''] = jobRoots('');
  const prefix = path.slice(0, Math.max(path.indexOf('pr-logs/'), 0));
  const distance = (run: { build: string }): number => Math.abs(Number(BigInt(run.build) - BigInt(build)));
  const nearest = async (roots: string[]): Promise<{ build: string; path: string }[]> => {
    const { runs } = await listRunsSince({ bucket, roots, job }, startedAt - LOOK_BACK, startedAt);
    return runs.sort((a, b) => distance(a) - distance(b));
  };
  const siblings = await nearest([parent]);
  const others = kind === 'presubmit' ? await nearest([...new Set([links, prefix + links])]) : [];
  const listed = [...siblings.slice(0, others.length > 0 ? wanted : undefined), ...others];
  const seen = new Set([build]);
  const passing: ProwFacts[] = [];
  for (const run of listed) {
    if (seen.has(run.build) || seen.add(run.build).size > MAX_INSPECTED + 1 || passing.length >= 2 * wanted) continue;
    const inspected = await inspectRun(bucket, { job, build: run.build, bucket: failed.bucket, path: run.path }).catch(
      (error: unknown) => (error instanceof InputError ? null : Promise.reject(error)),
    );
    if (inspected?.facts.result === 'success') passing.push(inspected.facts);
  }
  return passing;
}
