import pMap from 'p-map';
import { storable } from '../../extract/clean-text.js';
import { explainFailedRun, extractFile, type FileResults, mergeResults } from '../../extract/index.js';
import { hasFailed } from '../../extract/test-result.js';
import { InputError } from '../../model/errors.js';
import type { Extraction, JobError } from '../../model/results.js';
import type { RunAddress } from '../../model/run.js';
import type { RunFile } from '../../model/source.js';
import { type Bucket, type BucketObject, readObject } from './bucket.js';
import type { ProwFacts } from './facts.js';
import { type InspectedRun, inspectRun } from './inspect-run.js';

/** A Worker may await six responses at once, and each open file holds a parser's buffers. */
const FILES_AT_ONCE = 4;
/** Maven writes a file for each class. A Worker may make 10,000 requests. */
const MAX_FILES = { 'JUnit files': 5000, logs: 500, reports: 500 };
/** Once a run's files have given this many results, or failures, the rest are left: a Worker has 128 MB. */
const MAX_HELD = { results: 150_000, failures: 10_000 };
/** A passing run's log can show a retry that its JUnit hides. That is worth a small download, but no large one. */
const SMALL_LOG_BYTES = 1024 * 1024;
const MAX_DESCRIPTION_LENGTH = 1000;

/** Reads one run's files, for as long as their results fit. `unread` is told what is left. */
function fileExtractor(
  bucket: Bucket,
  folder: string,
  unread: string[],
): (files: BucketObject[]) => Promise<FileResults[]> {
  const held = { results: 0, failures: 0 };
  const extractOne = async ({ name }: BucketObject): Promise<FileResults[]> => {
    if (held.results >= MAX_HELD.results || held.failures >= MAX_HELD.failures) return [];
    const file = await readObject(bucket, `${folder}/${name}`, (bytes) => extractFile(name, bytes));
    if (!file) throw new Error(`${name} was listed, but is gone`);
    held.results += file.results.length;
    held.failures += file.results.filter(hasFailed).length;
    return [file];
  };
  return async (files) => {
    const read = (await pMap(files, extractOne, { concurrency: FILES_AT_ONCE })).flat();
    if (read.length < files.length)
      unread.push(`read only ${read.length} of ${files.length} files, which hold too many results`);
    return read;
  };
}

/** Prow's own words come first when it lost the pod, since the log then merely stops. */
function jobErrorOf({ result, description }: ProwFacts, extraction: Extraction, files: FileResults[]): JobError | null {
  if (result === 'success') return null;
  const hasFailedTest = extraction.failures.some(({ status }) => status === 'failed');
  const message = storable(description?.trim() ?? '', MAX_DESCRIPTION_LENGTH);
  if (result === 'error' && message) return { kind: 'pod', message };
  if (result === null || hasFailedTest) return extraction.jobError;
  if (result === 'aborted') return { kind: 'aborted', message: message || 'The job was aborted.' };
  const shown = extraction.jobError ?? explainFailedRun(files);
  if (result === 'conflict') return { kind: 'merge-conflict', message: shown?.message ?? 'The PR does not merge.' };
  return shown ?? { kind: result === 'error' ? 'pod' : 'other', message: message || 'Job failed.' };
}

/** Reads those of a run's logs and reports that can add something. `jobError` is what its failed tests do not account for. */
export async function extractRun(bucket: Bucket, run: InspectedRun, spared: RunFile[] = []): Promise<Extraction> {
  const { facts, files } = run;
  const unread: string[] = [];
  const bounded = (kind: keyof typeof MAX_FILES, all: BucketObject[]): BucketObject[] => {
    if (all.length > MAX_FILES[kind]) unread.push(`read only ${MAX_FILES[kind]} of ${all.length} ${kind}`);
    return all.slice(0, MAX_FILES[kind]);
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
  const extractFiles = fileExtractor(bucket, facts.path, unread);
  const read = await extractFiles(first);
  // Many jobs, such as those that verify or build, pass with no tests at all.
  const options = { expectsTests: facts.result !== 'success' };
  let extraction = mergeResults(read, options);
  // Ginkgo's reports repeat the JUnit files. They add the details of a failure, or the passes if nothing else does.
  if (extraction.failures.length > 0 || (extraction.passed.length === 0 && spared.length === 0)) {
    const rest = [...logs.filter((log) => !isWorthReading(log)), ...bounded('reports', files.reports)];
    read.push(...(await extractFiles(rest)));
    if (rest.length > 0) extraction = mergeResults(read, options);
  }
  const notes = [...run.warnings, ...unread];
  if (files.logs.length === 0 && facts.result !== 'error') notes.push('the run has no build log');
  const jobError = jobErrorOf(facts, extraction, read);
  const lacksCause = facts.result === 'failure' && files.logs.length === 0 && jobError !== null;
  const incomplete = extraction.incomplete || unread.length > 0 || lacksCause;
  // Any other result says by itself how the run ended.
  const lacksResults = extraction.lacksResults && facts.result === 'failure';
  return { ...extraction, incomplete, lacksResults, jobError, warnings: [...notes, ...extraction.warnings] };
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
