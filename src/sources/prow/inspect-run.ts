import type { z } from 'zod';
import { InputError } from '../../model/errors.js';
import type { RunAddress } from '../../model/run.js';
import type { RunPlace } from '../../model/source.js';
import type { Instant } from '../../model/time.js';
import { type Bucket, readText } from './bucket.js';
import { type Checkout, factsOf, type ProwFacts } from './facts.js';
import { jobRoots, parseRunPath } from './layout.js';
import { cloneRecordsSchema, finishedSchema, type Metadata, prowJobSchema, startedSchema } from './metadata.js';
import { listRunFiles, type RunFiles } from './run-files.js';

/** A run's metadata and the names of its files. No log or report has been read. */
export type InspectedRun = { facts: ProwFacts; files: RunFiles; warnings: string[] };

/** Null unless `link` names this run's folder. Whichever bucket it names, the path is read from ours. */
export function followLink(link: string, { job, build }: Pick<RunAddress, 'job' | 'build'>): RunAddress | null {
  const [, bucket, object = ''] = /^gs:\/\/([\w.-]{1,222})\/(.*)$/.exec(link.trim()) ?? [];
  const target = parseRunPath(object);
  if (!bucket || !target || target.kind === 'link' || target.job !== job || target.build !== build) return null;
  return { job, build, bucket, path: target.path };
}

/** Where the run's files may be. Only a presubmit has a link, and a URL may have named just the job and id. */
async function foldersOf(bucket: Bucket, address: RunAddress, pathPrefix: string): Promise<RunAddress[]> {
  if (parseRunPath(address.path)?.kind !== 'link') return [address];
  const link = await readText(bucket, `${address.path}.txt`);
  if (link === null) {
    return jobRoots(pathPrefix)
      .map((root) => ({ ...address, path: `${root}${address.job}/${address.build}` }))
      .filter(({ path }) => parseRunPath(path)?.kind !== 'link');
  }
  const target = followLink(link, address);
  if (!target) throw new InputError(`${address.path}.txt is not a link to this run's folder`);
  return [target];
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function inspectFolder(bucket: Bucket, address: RunAddress, files: RunFiles): Promise<InspectedRun> {
  const malformed: string[] = [];
  async function read<Shape>(name: string, schema: z.ZodType<Shape>): Promise<Shape | undefined> {
    if (!files.metadata.some((file) => file.name === name)) return undefined;
    const text = await readText(bucket, `${address.path}/${name}`);
    const { success, data } = schema.safeParse(parseJson(text ?? ''));
    if (!success) malformed.push(name);
    return data;
  }

  const [prowJob, finished] = await Promise.all([
    read('prowjob.json', prowJobSchema),
    read('finished.json', finishedSchema),
  ]);
  // The other two files are read only for what these leave open.
  const metadata: Metadata = { prowJob, finished };
  let facts = factsOf(address, metadata);
  const lacksBase = (checkouts: Checkout[]): boolean => facts.result !== null && checkouts.some(({ base }) => !base);
  if (facts.repo === null || !prowJob?.status.startTime || lacksBase(facts.checkouts.slice(0, 1))) {
    metadata.started = await read('started.json', startedSchema);
    facts = factsOf(address, metadata);
  }
  // After a failed clone no test runs, and the pod writes a finished.json with no revision.
  const cloneMayHaveFailed = facts.result === 'failure' && files.junit.length === 0 && !finished?.revision;
  if (cloneMayHaveFailed || facts.repo === null || (facts.type === 'periodic' && lacksBase(facts.checkouts))) {
    metadata.cloneRecords = await read('clone-records.json', cloneRecordsSchema);
    facts = factsOf(address, metadata);
  }
  if (facts.result === null && malformed.includes('finished.json')) {
    throw new InputError('finished.json is malformed, and no prowjob.json gives the result');
  }
  return { facts, files, warnings: malformed.sort().map((name) => `${name} is malformed`) };
}

/** Null if the bucket holds nothing of the run. Costs a listing and one small file while the run is unfinished. */
export async function inspectRun(bucket: Bucket, address: RunAddress, pathPrefix = ''): Promise<InspectedRun | null> {
  for (const folder of await foldersOf(bucket, address, pathPrefix)) {
    const files = await listRunFiles(bucket, folder.path);
    if (files) return inspectFolder(bucket, folder, files);
  }
  return null;
}

/** Null if its `started.json` does not tell. */
export async function startOfRun(bucket: Bucket, address: RunAddress): Promise<Instant | null> {
  const isLink = parseRunPath(address.path)?.kind === 'link';
  const folder = isLink ? followLink((await readText(bucket, `${address.path}.txt`)) ?? '', address) : address;
  const text = folder && (await readText(bucket, `${folder.path}/started.json`));
  return startedSchema.safeParse(parseJson(text ?? '')).data?.timestamp ?? null;
}

/** Whether its metadata is there and gives no result yet. Two downloads cost a sixth of a listing. */
export async function isStillRunning(bucket: Bucket, address: RunAddress): Promise<boolean> {
  if ((await readText(bucket, `${address.path}/finished.json`)) !== null) return false;
  const prowJob = prowJobSchema.safeParse(
    parseJson((await readText(bucket, `${address.path}/prowjob.json`)) ?? ''),
  ).data;
  return prowJob !== undefined && factsOf(address, { prowJob }).result === null;
}

/** What its folder's name tells of a PR's run. */
export async function placeOfRun(bucket: Bucket, address: RunAddress): Promise<RunPlace | null> {
  const [folder, ...alternatives] = await foldersOf(bucket, address, '');
  const { kind, pr = null } = (folder && alternatives.length === 0 && parseRunPath(folder.path)) || {};
  return kind === 'presubmit' || kind === 'batch' ? { type: kind, pr } : null;
}
