import { HOW_TO_WRITE_JUNIT, mayLackJUnit } from '../../advice/junit-hint.js';
import type { Config, RepoConfig } from '../../config/config.js';
import type { Environment } from '../../config/environment.js';
import { checkGitHub } from '../../github/check.js';
import { count } from '../../model/phrases.js';
import { WINDOW } from '../../model/thresholds.js';
import type { Instant } from '../../model/time.js';
import { globMatcher } from '../../sources/globs.js';
import type { Bucket } from '../../sources/prow/bucket.js';
import { type Site, sitesOf } from '../../sources/prow/site.js';
import type { Db } from '../../store/db.js';
import { latestFailedRuns } from '../../store/queries/latest-failed-runs.js';
import { listReposWithJobs } from '../../store/rename.js';
import { ingestStatus } from '../../store/runs/pending.js';
import { trackerStatus } from '../../store/tracker/lease.js';
import { checkActions } from './actions.js';
import { checkBucket, checkJobs } from './bucket.js';
import { attempt, type Diagnostic, failed, note, ok } from './findings.js';
import { checkSecrets } from './secrets.js';

/** The parts of an installation. Each is opened by its own check, since any of them may be what is wrong. */
export type Installation = {
  env: Environment;
  now: Instant;
  loadConfig: () => Promise<Config>;
  openBucket: (site: Site) => Promise<Bucket>;
  openDatabase: () => Promise<{ db: Db; close: () => Promise<void> }>;
  pendingMigrations: (db: Db) => Promise<number>;
};

export type Area = 'configuration' | 'bucket' | 'jobs' | 'actions' | 'database' | 'secrets' | 'github';
export type Section = { area: Area; findings: Diagnostic[] };

const JOBS_NAMED = 5;
const MEND_BUCKET = 'Check prow.bucket, the network, and GCS_CREDENTIALS and GCS_ENDPOINT if they are set.';
const unchecked = (area: Area, needs: Area): Section => ({
  area,
  findings: [note(`not checked: it needs the ${needs}`)],
});

async function checkWork(db: Db, now: Instant): Promise<Diagnostic[]> {
  const { abandoned, lastIngestedAt } = await ingestStatus(db, now);
  const findings: Diagnostic[] = [];
  if (lastIngestedAt === null) findings.push(note('no run has been ingested yet', 'Run "flakehound backfill".'));
  if (abandoned > 0) {
    const mend = 'GET /v1/runs?state=abandoned gives the reasons, and "flakehound ingest URL" tries one again.';
    findings.push(note(`${count(abandoned, 'run')} could not be read`, mend));
  }
  const untold = (await latestFailedRuns(db, now - WINDOW)).filter(mayLackJUnit);
  for (const { job } of untold.slice(0, JOBS_NAMED))
    findings.push(note(`the job ${job} has failed, and its files do not say which tests did`, HOW_TO_WRITE_JUNIT));
  for (const { repo, error } of await trackerStatus(db)) {
    if (error) findings.push(note(`the last sync with ${repo} failed: ${error}`));
  }
  return findings;
}

/** A stored repo that is not configured, but whose jobs are, has most likely been renamed. */
async function checkNames(db: Db, { repos }: Config): Promise<Diagnostic[]> {
  const known = repos.flatMap(({ repo, former_names }) => [repo, ...former_names]).map((name) => name.toLowerCase());
  const strays = (await listReposWithJobs(db)).filter(({ repo }) => !known.includes(repo));
  return strays.flatMap((stray) => {
    const heir = repos.find(({ jobs }) => stray.jobs.some(globMatcher(jobs)));
    if (!heir) return [];
    const mend = `If it was renamed, give ${heir.repo} "former_names: [${stray.repo}]" to keep its history and issues.`;
    return note(`runs of ${heir.repo}'s jobs are stored under ${stray.repo}, which is not configured`, mend);
  });
}

async function checkDatabase(
  { env, now, openDatabase, pendingMigrations }: Installation,
  config: Config | null,
): Promise<Diagnostic[]> {
  const { db, close } = await openDatabase();
  try {
    const pending = await pendingMigrations(db);
    const answers = ok(env.DATABASE_URL ? 'the server at DATABASE_URL answers' : 'the embedded database opens');
    if (pending > 0) return [answers, failed(`it lacks ${count(pending, 'migration')}`, 'Run "flakehound migrate".')];
    if (pending < 0) return [answers, failed('a newer version of flakehound has migrated it', 'Upgrade this one.')];
    return [
      answers,
      ok('its schema is up to date'),
      ...(await checkWork(db, now)),
      ...(config ? await checkNames(db, config) : []),
    ];
  } finally {
    await close();
  }
}

async function forEachRepo(
  config: Pick<Config, 'repos'>,
  check: (repo: RepoConfig) => Promise<Diagnostic[]>,
  mend: string,
): Promise<Diagnostic[]> {
  const findings: Diagnostic[] = [];
  for (const repo of config.repos) findings.push(...(await attempt(() => check(repo), mend)));
  return findings;
}

async function* examineProw(config: Site, { openBucket, now }: Installation): AsyncGenerator<Section> {
  const opening = openBucket(config);
  const findings = await attempt(async () => checkBucket({ config, bucket: await opening, now }), MEND_BUCKET);
  yield { area: 'bucket', findings };
  if (findings.some(({ status }) => status === 'failed')) yield unchecked('jobs', 'bucket');
  else {
    const site = { config, bucket: await opening, now };
    yield { area: 'jobs', findings: await forEachRepo(config, (repo) => checkJobs(site, repo), MEND_BUCKET) };
  }
}

async function* examineSources(config: Config, installation: Installation): AsyncGenerator<Section> {
  for (const site of sitesOf(config)) yield* examineProw(site, installation);
  for (const { repo, actions } of config.repos) {
    if (actions) yield { area: 'actions', findings: await checkActions(installation.env, repo, actions) };
  }
}

function describeConfig({ repos }: Config): Diagnostic[] {
  return repos.map(({ repo, issues }) =>
    ok(`${repo}: ${issues.mode === 'file' ? `issues are filed in ${issues.repo ?? repo}` : 'issues are only drafted'}`),
  );
}

/** Checks every part that can be checked, whatever the others show. It writes nothing to the bucket or GitHub. */
export async function* examine(installation: Installation): AsyncGenerator<Section> {
  const { env } = installation;
  const loading = installation.loadConfig();
  const mendConfig = 'docs/configuration.md describes every key.';
  yield { area: 'configuration', findings: await attempt(() => loading.then(describeConfig), mendConfig) };
  const config = await loading.catch(() => null);

  if (config) yield* examineSources(config, installation);
  else yield* [unchecked('bucket', 'configuration'), unchecked('jobs', 'configuration')];

  const mendDatabase = env.DATABASE_URL
    ? 'Check DATABASE_URL, and that the server runs and accepts connections from here.'
    : 'Check that the folder of FLAKEHOUND_DATA (default .flakehound) is writable and not in use.';
  yield { area: 'database', findings: await attempt(() => checkDatabase(installation, config), mendDatabase) };
  yield { area: 'secrets', findings: checkSecrets(config, env) };

  const mendGitHub = 'Check GITHUB_TOKEN, or GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY.';
  if (config)
    yield { area: 'github', findings: await forEachRepo(config, (repo) => checkGitHub(env, repo), mendGitHub) };
  else yield unchecked('github', 'configuration');
}
