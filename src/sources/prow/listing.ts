import type { RunAddress } from '../../model/run.js';
import { HOUR, type Instant } from '../../model/time.js';
import type { Bucket, ListOptions, ListPage } from './bucket.js';
import { followLink, startOfRun } from './inspect-run.js';
import { compareBuilds, firstBuildAt, isJobName, jobRoots, parseRunPath, timeOfBuild } from './layout.js';

/** `bucket` is null unless a link names it. */
type ListedRun = Pick<RunAddress, 'build' | 'path'> & { bucket: string | null };

/** `cursor` is the id from which the next poll lists. Null while the job has no run to tell what its ids are like. */
type Listing = { runs: ListedRun[]; cursor: string | null };

/** Where to look for one job's runs. `roots` are those of `jobRoots` that have a folder of it. */
type JobListing = { bucket: Bucket; roots: string[]; job: string };

/** An id is made before its pod runs, so a folder can appear well after those of higher ids. */
const OVERLAP = { time: 12 * HOUR, builds: 50n };
/** Sequential ids do not sort as text, so they are listed by what precedes their last two digits. */
const BLOCK = 100n;

/** The jobs whose names start with `namePrefix`, each with the roots that have a folder of it. */
export async function listJobs(bucket: Bucket, pathPrefix: string, namePrefix: string): Promise<Map<string, string[]>> {
  const jobs = new Map<string, string[]>();
  for (const root of jobRoots(pathPrefix)) {
    for await (const { prefixes } of bucket.list({ prefix: root + namePrefix, delimiter: '/' })) {
      const names = prefixes.map((prefix) => prefix.slice(root.length, -1)).filter(isJobName);
      for (const name of names) jobs.set(name, [...(jobs.get(name) ?? []), root]);
    }
  }
  return jobs;
}

function runsIn({ objects, prefixes }: ListPage, job: string): ListedRun[] {
  const entries = [...objects, ...prefixes.map((name) => ({ name, link: undefined }))];
  return entries.flatMap(({ name, link }) => {
    const place = parseRunPath(name);
    if (place?.job !== job) return [];
    const { bucket = null, path = place.path } = followLink(link ?? '', place) ?? {};
    return [{ build: place.build, bucket, path }];
  });
}

async function listAll({ bucket, job }: JobListing, options: ListOptions): Promise<ListedRun[]> {
  const runs: ListedRun[] = [];
  for await (const page of bucket.list({ ...options, delimiter: '/' })) runs.push(...runsIn(page, job));
  return runs;
}

/** Lists each of the job's folders, and gives the runs in the order of their ids. */
async function acrossFolders(where: JobListing, list: (folder: string) => Promise<ListedRun[]>): Promise<ListedRun[]> {
  const found = await Promise.all(where.roots.map((root) => list(`${root}${where.job}/`)));
  const distinct = new Map(found.flat().map((run) => [run.build, run]));
  return [...distinct.values()].sort((a, b) => compareBuilds(a.build, b.build));
}

/** Lists from the start, to see what kind of ids there are, and skips ahead once they prove to be old snowflakes. */
async function listSkippingTo(where: JobListing, prefix: string, floor: string): Promise<ListedRun[]> {
  const runs: ListedRun[] = [];
  for await (const page of where.bucket.list({ prefix, delimiter: '/' })) {
    const found = runsIn(page, where.job);
    runs.push(...found);
    if (page.more && found.length > 0 && found.every(({ build }) => timeOfBuild(build) !== null && build < floor)) {
      return runs.concat(await listAll(where, { prefix, startOffset: prefix + floor }));
    }
  }
  return runs;
}

/** Sequential ids tell no time but follow the order of starts, so a few runs' metadata locate the first one wanted. */
async function startedSince({ bucket, job }: JobListing, runs: ListedRun[], since: Instant): Promise<ListedRun[]> {
  const startOf = (run: ListedRun | undefined): Promise<Instant | null> =>
    run ? startOfRun(bucket, { ...run, job, bucket: '' }) : Promise.resolve(null);
  let [low, high] = [0, runs.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    // A run that tells no time goes by its neighbour. With neither, better to read too many.
    const start = (await startOf(runs[middle])) ?? (await startOf(runs[middle + 1])) ?? since;
    if (start < since) low = middle + 1;
    else high = middle;
  }
  return runs.slice(low);
}

/** The cursor after seeing `newest`: a little behind it, but never behind `floor`. */
function cursorAfter(newest: string, floor: string, now: Instant): string {
  const time = timeOfBuild(newest);
  // One id from the future must not hide the runs of today.
  const behind =
    time === null ? BigInt(newest) - OVERLAP.builds : BigInt(firstBuildAt(Math.min(time, now) - OVERLAP.time));
  return behind > BigInt(floor) ? String(behind) : floor;
}

/** All of a job's runs, finished or not, that started since then. */
export async function listRunsSince(where: JobListing, since: Instant, now: Instant): Promise<Listing> {
  const floor = firstBuildAt(since);
  const all = await acrossFolders(where, (folder) => listSkippingTo(where, folder, floor));
  const sequential = all.filter(({ build }) => timeOfBuild(build) === null);
  const timed = all.filter(({ build }) => timeOfBuild(build) !== null && build >= floor);
  const runs = (await startedSince(where, sequential, since)).concat(timed);
  const newest = all.at(-1)?.build;
  if (newest === undefined) return { runs, cursor: null };
  const lowest = timeOfBuild(newest) === null ? (runs[0]?.build ?? String(BigInt(newest) + 1n)) : floor;
  return { runs, cursor: cursorAfter(newest, lowest, now) };
}

/** Block by block from `lowest`, until one past the overlap is empty. */
async function listSequential(where: JobListing, folder: string, lowest: bigint): Promise<ListedRun[]> {
  if (lowest < BLOCK) return listAll(where, { prefix: folder });
  const runs: ListedRun[] = [];
  for (let block = lowest / BLOCK, last = (lowest + OVERLAP.builds) / BLOCK + 1n; block <= last; block++) {
    const found = await listAll(where, { prefix: `${folder}${block}` });
    runs.push(...found);
    if (block === last && found.some(({ build }) => BigInt(build) / BLOCK === block)) last++;
  }
  return runs;
}

/** A job's runs from `cursor` on. Costs a few requests, however long its history. */
export async function listRunsFrom(where: JobListing, cursor: string, now: Instant): Promise<Listing> {
  const found = await acrossFolders(where, (folder) =>
    timeOfBuild(cursor) === null
      ? listSequential(where, folder, BigInt(cursor))
      : listAll(where, { prefix: folder, startOffset: folder + cursor }),
  );
  const runs = found.filter(({ build }) => compareBuilds(build, cursor) >= 0);
  return { runs, cursor: cursorAfter(runs.at(-1)?.build ?? cursor, cursor, now) };
}
