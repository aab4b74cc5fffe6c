import type { Instant } from '../../model/time.js';

/** What a run's place in the bucket tells. A `link` is a file that holds the name of a presubmit's folder. */
export type RunPath = {
  kind: 'presubmit' | 'batch' | 'merged' | 'link';
  job: string;
  build: string;
  /** Up to and including the build id. */
  path: string;
  /** What follows the run's folder. */
  file: string;
  pr: number | null;
  /** `org_repo`, a bare `repo`, or nothing, by Prow's path strategy. */
  repoSegment: string | null;
};

const JOB = String.raw`\w[\w.-]{0,252}`;
const BUILD = String.raw`\d{1,20}`;
const JOB_NAME = new RegExp(`^${JOB}$`);
const BUILD_ID = new RegExp(`^${BUILD}$`);
const PARENT = String.raw`(?<merged>logs)|pr-logs/(?:(?<link>directory)|pull/(?:(?<batch>batch)|(?:(?<repo>[\w.-]+)/)??(?<pr>\d{1,9})))`;
const RUN_PATH = new RegExp(
  String.raw`^(?<path>(?:[\w.=@+-]+/)*?(?:${PARENT})/(?<job>${JOB})/(?<build>${BUILD}))(?:\.txt$|$|/(?<file>.*))`,
  's',
);
/** GCS allows no longer name. */
const MAX_PATH_LENGTH = 1024;

export const isJobName = (name: string): boolean => JOB_NAME.test(name);
export const isBuildId = (id: string): boolean => BUILD_ID.test(id);

/** Null unless `name` is a run's folder, its link, or something in its folder. */
export function parseRunPath(name: string): RunPath | null {
  if (name.length > MAX_PATH_LENGTH || /(?:^|\/)\.\.?(?:\/|$)/.test(name)) return null;
  const { path, job, build, file = '', merged, link, batch, repo, pr } = RUN_PATH.exec(name)?.groups ?? {};
  if (!path || !job || !build) return null;
  const kind = merged ? 'merged' : link ? 'link' : batch ? 'batch' : 'presubmit';
  return { kind, job, build, path, file, pr: pr ? Number(pr) : null, repoSegment: repo ?? null };
}

const LINKS = 'pr-logs/directory/';

export function linkPath(job: string, build: string): string {
  return `${LINKS}${job}/${build}`;
}

/** The folders that have a subfolder for each job. Links are looked for on both sides of a `path_prefix`. */
export function jobRoots(pathPrefix: string): string[] {
  const roots = [LINKS, 'pr-logs/pull/batch/', 'logs/'];
  return pathPrefix ? [LINKS, ...roots.map((root) => `${pathPrefix}/${root}`)] : roots;
}

// Prow's default build ids are Twitter snowflakes: milliseconds since this epoch, above 22 other bits.
const SNOWFLAKE_EPOCH = 1288834974657;
const SNOWFLAKE_SHIFT = 22n;
const SNOWFLAKE_DIGITS = 19;

/** When the id was made. Null for the small sequential ids of installs that count builds. */
export function timeOfBuild(build: string): Instant | null {
  return build.length === SNOWFLAKE_DIGITS ? Number(BigInt(build) >> SNOWFLAKE_SHIFT) + SNOWFLAKE_EPOCH : null;
}

/** The lowest id made at `time` or later, padded so that it also compares as text. */
export function firstBuildAt(time: Instant): string {
  const elapsed = BigInt(Math.max(0, Math.floor(time) - SNOWFLAKE_EPOCH));
  return String(elapsed << SNOWFLAKE_SHIFT).padStart(SNOWFLAKE_DIGITS, '0');
}

export function compareBuilds(a: string, b: string): number {
  return a.length - b.length || Number(a > b) - Number(a < b);
}
