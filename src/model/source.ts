import type { Extraction } from './results.js';
import type { RunAddress, RunFacts, RunType, SourcedRun } from './run.js';
import type { Instant } from './time.js';

/** What a source lists runs by: a Prow job, or a workflow with many jobs. `place` is the source's own note on it. */
export type Feed = { name: string; repo: string; place: string };

/**
 * `startedAt` is null if the listing does not tell it. A bundle stands for runs that would cost a request to name, such
 * as the jobs of a workflow's run. Its `job` is its feed's name, and it is pending like any run until it is expanded.
 */
export type ListedRun = RunAddress & { startedAt: Instant | null; isBundle?: true };

/** With a `cursor`, from an earlier listing of the feed, only what may be new is asked for. Else all runs `since`. */
export type ListRequest = {
  since: Instant;
  cursor: string | null;
  /** Without a `cursor`: that of an earlier listing, whose runs are all recorded and may be left out. */
  earlier?: string | null;
  now: Instant;
};
/** `hasMore` is set by a source that lists in instalments. While it is true, ask again with this cursor as `earlier`. */
export type Listing = { runs: ListedRun[]; cursor: string | null; hasMore?: boolean };

/** A command that reads history is not `patient`: it waits for files only if the run ended just now. */
export type InspectRequest = {
  now: Instant;
  hintedAt: Instant;
  patient: boolean;
  /** Its start, if an earlier look found it and had to wait. A cheaper look may then do. */
  awaitedSince?: Instant | undefined;
};

/** `name` is relative to its run. */
export type RunFile = { name: string; size: number };

/** A finished run of a configured repo, whose logs and reports need not have been read yet. */
export type ReadyRun = {
  facts: RunFacts;
  /** How many logs and reports it has, if that is known without reading them. */
  fileCount?: number;
  /** Its JUnit files, so far as their sizes are known without reading them. */
  reports: RunFile[];
  /** Reads its logs and reports, but for those that are `spared`. `jobError` is what its failed tests do not account for. */
  extract(spared: RunFile[]): Promise<Extraction>;
};

export type Inspection =
  | ({ is: 'ready' } & ReadyRun)
  | { is: 'bundle'; runs: ListedRun[] }
  /** It is running or uploading. That is no failed attempt. */
  | { is: 'awaited'; reason: string; delayMs: number; facts?: RunFacts | undefined }
  /** `lost`: there is nothing to read, and never will be. `foreign`: the configuration has no place for it, or its `repo`. */
  | { is: 'lost' | 'foreign'; reason: string; repo?: string };

/** What kind of code a run tested. `pr` is a presubmit's. */
export type RunPlace = { type: RunType; pr: number | null; branch?: string | null };

/** The runs of a bucket whose paths lie below this one. */
export type FolderOfRuns = Pick<RunAddress, 'bucket' | 'path'>;

export type RunLinks = { page: string; log: string; artifacts: string | null };

/** A `comment` is posted on the PR, and a `shell` command is run in a terminal. */
export type Rerun = { kind: 'comment' | 'shell'; text: string };

/** One CI system's runs, for the repos that the configuration has it serve. */
export type RunSource = {
  /** `KIND` or `KIND:INSTANCE`. It is stored with each job and run. A repo has at most one source of a kind. */
  id: string;
  /** What people call a run's page there, such as "Spyglass". */
  viewer: string;
  repos: string[];
  /** Its requests come out of an hourly budget, so it is polled sparingly, and its newest runs are read first. */
  isMetered?: true;
  /** Whether the configuration has this feed polled. */
  watches(feed: string): boolean;
  /** The watched feeds that exist now. */
  discover(): Promise<Feed[]>;
  /** The feed's runs, finished or not. It throws rather than leave one out. */
  list(feed: Omit<Feed, 'repo'>, request: ListRequest): Promise<Listing>;
  /**
   * What a URL says of a run or a job by itself. Null if it has none of this source's forms. A URL of
   * several runs gives the `folder` that holds them.
   */
  recognize(url: string): { job: string | null; build: string | null; folder?: FolderOfRuns } | null;
  /** The runs that a URL names. Throws an `InputError` that says why if it names none of this source's. */
  resolve(url: string): Promise<ListedRun[]>;
  inspect(run: RunAddress, request: InspectRequest): Promise<Inspection>;
  /** What can be told of a run without any of its files. Null if nothing can. */
  locate(run: RunAddress): Promise<RunPlace | null>;
  /** All of an ingested run's files. */
  files(run: RunAddress): AsyncIterable<RunFile>;
  /** The bytes as stored, which may be gzip. Null if the file is gone. */
  open(run: RunAddress, name: string): Promise<AsyncIterable<Uint8Array> | null>;
  links(run: RunAddress): RunLinks;
  fileUrl(run: RunAddress, name: string): string | null;
  /** `command` is the run's own `rerunCommand`. Without `evenIfGreen`, it may run only what failed. */
  rerun(run: RunAddress, command: string | null, options?: { evenIfGreen: boolean }): Rerun;
};

/** A fault of the network or of a source that may well be gone in a moment. */
export class TransientError extends Error {
  override name = 'TransientError';
}

/** A source must not be asked for a while. That is no failure. */
export class RateLimitError extends Error {
  override name = 'RateLimitError';

  constructor(
    message: string,
    readonly waitMs: number,
  ) {
    super(message);
  }
}

/** A source will give the same answer until a person mends the credentials or the configuration. */
export class RefusedError extends Error {
  override name = 'RefusedError';
}

export const meteredIds = (sources: RunSource[]): string[] =>
  sources.flatMap(({ id, isMetered }) => (isMetered ? id : []));

export const kindOf = (sourceId: string): string => sourceId.replace(/:.*/s, '');

/** A run can outlive its source's place in the configuration. It then goes by the likeliest one. */
export function sourceOf(sources: RunSource[], { source = 'prow' }: { source?: string }): RunSource {
  const found =
    sources.find(({ id }) => id === source) ?? sources.find(({ id }) => kindOf(id) === kindOf(source)) ?? sources[0];
  if (!found) throw new Error('the configuration has no source of runs');
  return found;
}

export function sourcesOfRepo(sources: RunSource[], repo: string): RunSource[] {
  return sources.filter(({ repos }) => repos.some((name) => name.toLowerCase() === repo.toLowerCase()));
}

export const linksOf = (sources: RunSource[], run: SourcedRun): RunLinks => sourceOf(sources, run).links(run);
