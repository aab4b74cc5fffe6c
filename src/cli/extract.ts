import { createReadStream } from 'node:fs';
import { Command } from 'commander';
import { extractFile } from '../extract/file.js';
import { mergeResults } from '../extract/merge.js';
import type { FileResults } from '../extract/test-result.js';
import { InputError } from '../model/errors.js';
import type { Extraction } from '../model/results.js';
import type { ProwFacts } from '../sources/prow/facts.js';
import { extractionReport } from './extract-report.js';
import { inert } from './terminal.js';

const URL_SCHEME = /^(?:https?|gs|s3):\/\//i;
const READ_SIZE = 512 * 1024;

const READ_ERRORS: Partial<Record<string, string>> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder; name the files in it',
  EACCES: 'permission is denied',
};

export const command: Command = new Command('extract')
  .description("show the failures in build logs, JUnit files, Ginkgo reports or pasted text, read as one run's files")
  .argument('<file...>', 'files (gzipped or not), - for standard input, or the URL of one public Prow run')
  .option('--json', 'print JSON')
  .action(async (inputs: string[], options: { json?: boolean }) => {
    const { extraction } = await extractInputs(command, inputs);
    console.log(options.json ? JSON.stringify(asJson(extraction), null, 2) : extractionReport(extraction));
  });

export function urlAmong(command: Command, inputs: string[]): string | undefined {
  const url = inputs.find((input) => URL_SCHEME.test(input));
  if (url && inputs.length > 1) command.error('error: give one URL, or only files');
  return url;
}

/** Only a URL gives `facts`. */
type ReadInputs = { extraction: Extraction; facts?: ProwFacts };

export async function extractInputs(command: Command, inputs: string[]): Promise<ReadInputs> {
  const url = urlAmong(command, inputs);
  const read = url ? await extractRun(url) : { extraction: await extractFiles(inputs) };
  const { extraction } = read;
  for (const warning of extraction.warnings) console.error(`flakehound: ${inert(warning)}`);
  // What could not be read may hold the failure, so a clean result cannot be vouched for.
  if (extraction.incomplete && extraction.counts.failed === 0 && !extraction.jobError) process.exitCode = 1;
  return read;
}

async function extractFiles(paths: string[]): Promise<Extraction> {
  const files: FileResults[] = [];
  for (const path of new Set(paths)) files.push(await readFile(path));
  if (files.some(({ isRefused }) => isRefused)) process.exitCode = 1;
  const merged = mergeResults(files);
  // A run may well have files with no tests, but a person who names one expects some.
  const silent = files.filter((file) => !file.hasTestOutput).flatMap((file) => mergeResults([file]).warnings);
  const lacksResults = merged.lacksResults || files.some(({ isBlank }) => isBlank);
  return { ...merged, lacksResults, warnings: [...new Set([...merged.warnings, ...silent])] };
}

async function readFile(path: string): Promise<FileResults> {
  if (path === '-') return extractFile('Standard input', process.stdin);
  try {
    return await extractFile(path, createReadStream(path, { highWaterMark: READ_SIZE }));
  } catch (error) {
    const reason = error instanceof Error && 'code' in error && READ_ERRORS[String(error.code)];
    throw reason ? new InputError(`Cannot read ${inert(path)}: ${reason}.`) : error;
  }
}

/** The storage SDK is slow to load, and files do not need it. */
async function extractRun(url: string): Promise<ReadInputs> {
  const [{ readEnvironment }, { openGcsBucket }, { readRunAt }, { parseRunUrl }] = await Promise.all([
    import('../config/environment.js'),
    import('../node/open-bucket.js'),
    import('../sources/prow/read-run.js'),
    import('../sources/prow/urls.js'),
  ]);
  const address = parseRunUrl(url);
  return readRunAt(await openGcsBucket(address.bucket, readEnvironment(process.env)), address);
}

function asJson({
  failures,
  nameless,
  counts,
  jobError,
  failedStep,
  cutOff,
  incomplete,
  warnings,
}: Extraction): object {
  return {
    failures: [...failures, ...nameless],
    counts,
    jobError: jobError?.message ?? null,
    jobErrorKind: jobError?.kind ?? null,
    failedStep,
    cutOff,
    incomplete,
    warnings,
  };
}
