import { readdir } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { chooseBaselines, MAX_BASELINES, summarizeBaselines } from '../explain/history/baselines.js';
import { explainRun, type Failed, MAX_EXPLAINED, type RunFolder } from '../explain/index.js';
import { type PresentedExplanation, presentExplanation } from '../explain/present.js';
import { describeError, InputError } from '../model/errors.js';
import type { RunAddress, RunRef } from '../model/run.js';
import { localBucket } from '../node/local-bucket.js';
import { type Bucket, retryTransient } from '../sources/prow/bucket.js';
import type { ProwFacts } from '../sources/prow/facts.js';
import { inspectRun } from '../sources/prow/inspect-run.js';
import { fileUrl } from '../sources/prow/links.js';
import { passingRunsNear } from '../sources/prow/passing-runs.js';
import { extractRun } from '../sources/prow/read-run.js';
import { parseRunUrl } from '../sources/prow/urls.js';
import { inert } from './terminal.js';

export type ExplainedRun = {
  failures: ({ name: string } & PresentedExplanation)[];
  bytesRead: number;
  warnings: string[];
};

type Place = { bucket: Bucket; address: RunAddress };
type Passing = RunAddress & Pick<RunRef, 'pulls'> & { folder(): Promise<RunFolder> };
/** The passing runs to compare a failed one with. */
type FindPassing = (failed: ProwFacts, warnings: string[]) => Promise<Passing[]>;

function placeOf(folder: string): Place {
  const path = resolve(folder);
  return { bucket: localBucket(dirname(path)), address: { job: '', build: '', bucket: '', path: basename(path) } };
}

/** Whoever names a folder vouches for it, so it counts as merged code. */
async function givenBaselines(folders: string[]): Promise<FindPassing> {
  for (const folder of folders) {
    const names = await readdir(folder).catch(() => null);
    if (!names?.some((name) => /^(?:build-log\.txt|artifacts)/.test(name))) {
      const reason = names ? 'it has no build-log.txt and no artifacts/' : 'there is no such folder';
      throw new InputError(`Cannot compare with ${inert(folder)}: ${reason}.`);
    }
  }
  return async () =>
    folders.map((folder) => ({
      ...placeOf(folder).address,
      path: folder,
      pulls: [],
      folder: () => folderOf(placeOf(folder)),
    }));
}

function withCode(run: ProwFacts): ProwFacts & Pick<RunRef, 'startedAt' | 'branch' | 'base'> {
  const { branch = null, base = null } = run.checkouts[0] ?? {};
  return { ...run, startedAt: run.startedAt ?? 0, branch, base };
}

function baselinesIn(bucket: Bucket): FindPassing {
  return async (failed, warnings) => {
    const startedAt = failed.startedAt ?? Date.now();
    try {
      const near = await passingRunsNear(bucket, { ...failed, startedAt }, MAX_BASELINES);
      const passing = near.map((run) => ({ run: withCode(run) }));
      return chooseBaselines(withCode(failed), passing).map(({ run }) => ({
        ...run,
        folder: () => folderOf({ bucket, address: run }),
      }));
    } catch (error) {
      warnings.push(`could not look for passing runs: ${describeError(error)}`);
      return [];
    }
  };
}

export async function explainFolder(folder: string, budget: number, baselines: string[] = []): Promise<ExplainedRun> {
  return explainAt(placeOf(folder), budget, await givenBaselines(baselines));
}

/** The storage SDK is slow to load, and a folder does not need it. */
export async function explainUrl(url: string, budget: number, baselines: string[] = []): Promise<ExplainedRun> {
  const address = parseRunUrl(url);
  const [{ readEnvironment }, { openGcsBucket }] = await Promise.all([
    import('../config/environment.js'),
    import('../node/open-bucket.js'),
  ]);
  const bucket = await openGcsBucket(address.bucket, readEnvironment(process.env));
  return explainAt(
    { bucket, address },
    budget,
    baselines.length > 0 ? await givenBaselines(baselines) : baselinesIn(bucket),
  );
}

async function folderOf({ bucket, address: { path } }: Place): Promise<RunFolder> {
  const files = [];
  for await (const { objects } of bucket.list({ prefix: `${path}/` })) {
    files.push(...objects.map(({ name, size }) => ({ name: name.slice(path.length + 1), size })));
  }
  return { files, open: (name) => retryTransient(() => bucket.open(`${path}/${name}`)) };
}

async function explainAt({ bucket, address }: Place, budget: number, findPassing: FindPassing): Promise<ExplainedRun> {
  const place = address.bucket ? `gs://${address.bucket}/${address.path}` : `the folder ${address.path}`;
  const run = await inspectRun(bucket, address);
  if (!run)
    throw new InputError(address.bucket ? `there is no run at ${place}; it may have expired` : `${place} is empty`);
  if (Object.values(run.files).every((files) => files.length === 0)) {
    throw new InputError(`${place} holds no run: it has no build-log.txt, and no JUnit file under artifacts/`);
  }
  const { failures, jobError, warnings } = await extractRun(bucket, run);
  const failed: Failed[] = [...failures, ...(jobError ? [{ name: 'The job', message: jobError.message }] : [])];
  const at = { ...address, path: run.facts.path };
  const folder = failed.length > 0 ? await folderOf({ bucket, address: at }) : { files: [], open: async () => null };
  const { explanations, bytesRead } = await explainRun(failed, folder, {
    near: run.facts.startedAt ?? Date.now(),
    budget,
    async baselines(reading) {
      const passing = await findPassing(run.facts, warnings);
      const chosen = reading.tests.map(() => passing.map((each) => ({ run: each })));
      return summarizeBaselines(reading, chosen, { open: (each) => each.folder() });
    },
  });
  const urlOf = (of: RunAddress, file: string): string | null => (of.bucket ? fileUrl(of, file) : null);
  const more =
    failed.length > MAX_EXPLAINED ? [`explained only the first ${MAX_EXPLAINED} of ${failed.length} failures`] : [];
  return {
    failures: explanations.map((explanation, index) => ({
      name: failed[index]?.name ?? '',
      ...presentExplanation(explanation, at, urlOf),
    })),
    bytesRead,
    warnings: [...warnings, ...more],
  };
}
