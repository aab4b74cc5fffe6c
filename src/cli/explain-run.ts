import { basename, dirname, resolve } from 'node:path';
import { explainRun, type Failed, MAX_EXPLAINED } from '../explain/index.js';
import { type PresentedExplanation, presentExplanation } from '../explain/present.js';
import { InputError } from '../model/errors.js';
import type { RunAddress } from '../model/run.js';
import { localBucket } from '../node/local-bucket.js';
import { type Bucket, retryTransient } from '../sources/prow/bucket.js';
import { inspectRun } from '../sources/prow/inspect-run.js';
import { fileUrl } from '../sources/prow/links.js';
import { extractRun } from '../sources/prow/read-run.js';
import { parseRunUrl } from '../sources/prow/urls.js';

export type ExplainedRun = {
  failures: ({ name: string } & PresentedExplanation)[];
  bytesRead: number;
  warnings: string[];
};

export function explainFolder(folder: string, budget: number): Promise<ExplainedRun> {
  const path = resolve(folder);
  return explainAt(localBucket(dirname(path)), { job: '', build: '', bucket: '', path: basename(path) }, budget);
}

/** The storage SDK is slow to load, and a folder does not need it. */
export async function explainUrl(url: string, budget: number): Promise<ExplainedRun> {
  const address = parseRunUrl(url);
  const [{ readEnvironment }, { openGcsBucket }] = await Promise.all([
    import('../config/environment.js'),
    import('../node/open-bucket.js'),
  ]);
  return explainAt(await openGcsBucket(address.bucket, readEnvironment(process.env)), address, budget);
}

async function explainAt(bucket: Bucket, address: RunAddress, budget: number): Promise<ExplainedRun> {
  const place = address.bucket ? `gs://${address.bucket}/${address.path}` : `the folder ${address.path}`;
  const run = await inspectRun(bucket, address);
  if (!run)
    throw new InputError(address.bucket ? `there is no run at ${place}; it may have expired` : `${place} is empty`);
  if (Object.values(run.files).every((files) => files.length === 0)) {
    throw new InputError(`${place} holds no run: it has no build-log.txt, and no JUnit file under artifacts/`);
  }
  const { failures, jobError, warnings } = await extractRun(bucket, run);
  const failed: Failed[] = [...failures, ...(jobError ? [{ name: 'The job', message: jobError.message }] : [])];
  const { path, startedAt } = run.facts;
  const files = [];
  for await (const { objects } of failed.length > 0 ? bucket.list({ prefix: `${path}/` }) : []) {
    files.push(...objects.map(({ name, size }) => ({ name: name.slice(path.length + 1), size })));
  }
  const folder = { files, open: (name: string) => retryTransient(() => bucket.open(`${path}/${name}`)) };
  const { explanations, bytesRead } = await explainRun(failed, folder, { near: startedAt ?? Date.now(), budget });
  const urlOf = (file: string): string | null => (address.bucket ? fileUrl({ ...address, path }, file) : null);
  const more =
    failed.length > MAX_EXPLAINED ? [`explained only the first ${MAX_EXPLAINED} of ${failed.length} failures`] : [];
  return {
    failures: explanations.map((explanation, index) => ({
      name: failed[index]?.name ?? '',
      ...presentExplanation(explanation, urlOf),
    })),
    bytesRead,
    warnings: [...warnings, ...more],
  };
}
