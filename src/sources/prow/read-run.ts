import pMap from 'p-map';
import { storable } from '../../extract/clean-text.js';
import { explainFailedRun, extractFile, type FileResults, mergeResults } from '../../extract/index.js';
import { InputError } from '../../model/errors.js';
import type { Extraction, JobError } from '../../model/results.js';
import type { RunAddress } from '../../model/run.js';
import type { RunFile } from '../../model/source.js';
import { type Bucket, type BucketObject, readObject } from './bucket.js';
import type { ProwFacts } from './facts.js';
import { type InspectedRun, inspectRun } from './inspect-run.js';

/** A Worker may await six responses at once, and each open file holds a parser's buffers. */
const FILES_AT_ONCE = 4;
const MAX_FILES_OF_A_KIND = 500;
/** A passing run's log can show a retry that its JUnit hides. That is worth a small download, but no large one. */
const SMALL_LOG_BYTES = 1024 * 1024;
const MAX_DESCRIPTION_LENGTH = 1000;

async function extractFiles(bucket: Bucket, folder: string, files: BucketObject[]): Promise<FileResults[]> {
  const extractOne = async ({ name }: BucketObject): Promise<FileResults> => {
    const results = await readObject(bucket, `${folder}/${name}`, (bytes) => extractFile(name, bytes));
    if (!results) throw new Error(`${name} was listed, but is gone`);
    return results;
  };
  return pMap(files, extractOne, { concurrency: FILES_AT_ONCE });
}

/** Prow's own words come first when it lost the pod, since the log then merely stops. */
function jobErrorOf({ result, description }: ProwFacts, extraction: Extraction, files: FileResults[]): JobError | null {
  if (result === 'success' || extraction.failures.some(({ status }) => status === 'failed')) return null;
  if (result === null) return extraction.jobError;
  const message = storable(description?.trim() ?? '', MAX_DESCRIPTION_LENGTH);
  if (result === 'aborted') return { kind: 'aborted', message: message || 'The job was aborted.' };
  if (result === 'error' && message) return { kind: 'pod', message };
  const shown = extraction.jobError ?? explainFailedRun(files);
  if (result === 'conflict') return { kind: 'merge-conflict', message: shown?.message ?? 'The PR does not merge.' };
  return shown ?? { kind: result === 'error' ? 'pod' : 'other', message: message || 'Job failed.' };
}

/** Reads those of a run's logs and reports that can add something. `jobError` is set if no test is to blame. */
export async function extractRun(bucket: Bucket, run: InspectedRun, spared: RunFile[] = []): Promise<Extraction> {
  const { facts, files } = run;
  const unread: string[] = [];
  const bounded = (kind: string, all: BucketObject[]): BucketObject[] => {
    if (all.length > MAX_FILES_OF_A_KIND) unread.push(`read only ${MAX_FILES_OF_A_KIND} of ${all.length} ${kind}`);
    return all.slice(0, MAX_FILES_OF_A_KIND);
  };
  const logs = bounded('logs', [...files.logs, ...files.stepLogs]);
  const isWorthReading = (log: BucketObject): boolean =>
    facts.result !== 'success' || (log.size <= SMALL_LOG_BYTES && files.logs.includes(log));

  const first = [
    ...bounded(
      'JUnit files',
      files.junit.filter((file) => !spared.includes(file)),
    ),
    ...logs.filter(isWorthReading),
  ];
  const read = await extractFiles(bucket, facts.path, first);
  // Many jobs, such as those that verify or build, pass with no tests at all.
  const options = { expectsTests: facts.result !== 'success' };
  let extraction = mergeResults(read, options);
  // Ginkgo's reports repeat the JUnit files. They add the details of a failure, or the passes if nothing else does.
  if (extraction.failures.length > 0 || (extraction.passed.length === 0 && spared.length === 0)) {
    const rest = [...logs.filter((log) => !isWorthReading(log)), ...bounded('reports', files.reports)];
    read.push(...(await extractFiles(bucket, facts.path, rest)));
    if (rest.length > 0) extraction = mergeResults(read, options);
  }
  const notes = [...run.warnings, ...unread];
  if (files.logs.length === 0 && facts.result !== 'error') notes.push('the run has no build log');
  const jobError = jobErrorOf(facts, extraction, read);
  const incomplete = extraction.incomplete || unread.length > 0;
  return { ...extraction, incomplete, jobError, warnings: [...notes, ...extraction.warnings] };
}

/** Whatever the bucket holds of a run now, finished or not. Needs no configuration or database. */
export async function readRunAt(
  bucket: Bucket,
  address: RunAddress,
): Promise<{ facts: ProwFacts; extraction: Extraction }> {
  const run = await inspectRun(bucket, address);
  if (!run) throw new InputError(`there is no run at gs://${address.bucket}/${address.path}; it may have expired`);
  if (run.facts.result === null) run.warnings.push('the run has not finished');
  return { facts: run.facts, extraction: await extractRun(bucket, run) };
}
